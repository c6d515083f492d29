using System.Runtime.InteropServices;

namespace TransferWorker.Platform;

/// <summary>Makes glibc give back what libvips or a compressor has freed. Left alone, it keeps the peak of every thread's arena.</summary>
internal static partial class Malloc
{
    private const int MmapThreshold = -3;
    private const int ArenaMax = -8;

    private static readonly bool IsGlibc =
        OperatingSystem.IsLinux() && NativeLibrary.TryGetExport(NativeLibrary.GetMainProgramHandle(), "gnu_get_libc_version", out _);

    public static void Tune()
    {
        if (IsGlibc)
        {
            // Setting the threshold stops glibc from raising it to 32 MiB, which would put whole pictures into the arenas.
            SetOption(MmapThreshold, 256 * 1024);
            SetOption(ArenaMax, Math.Max(2, Environment.ProcessorCount));
        }
    }

    public static void ReturnFreePages()
    {
        if (IsGlibc)
        {
            Trim(0);
        }
    }

    // Both calls are only hints, so their results are left out.
    [LibraryImport("libc", EntryPoint = "mallopt")]
    private static partial void SetOption(int option, int value);

    [LibraryImport("libc", EntryPoint = "malloc_trim")]
    private static partial void Trim(nuint padding);
}
