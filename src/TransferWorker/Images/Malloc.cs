using System.Runtime.InteropServices;

namespace TransferWorker.Images;

/// <summary>Makes glibc give back what libvips has freed. Left alone, it keeps the peak of every thread's arena.</summary>
internal static partial class Malloc
{
    private const int MmapThreshold = -3;
    private const int ArenaMax = -8;

    private static readonly bool IsGlibc = OperatingSystem.IsLinux() && NativeLibrary.TryGetExport(NativeLibrary.GetMainProgramHandle(), "gnu_get_libc_version", out _);

    public static void Tune()
    {
        if (IsGlibc)
        {
            // Setting the threshold stops glibc from raising it to 32 MiB, which would put whole pictures into the arenas.
            _ = SetOption(MmapThreshold, 256 * 1024);
            _ = SetOption(ArenaMax, Math.Max(2, Environment.ProcessorCount));
        }
    }

    public static void ReturnFreePages()
    {
        if (IsGlibc)
        {
            _ = Trim(0);
        }
    }

    [LibraryImport("libc", EntryPoint = "mallopt")]
    private static partial int SetOption(int option, int value);

    [LibraryImport("libc", EntryPoint = "malloc_trim")]
    private static partial int Trim(nuint padding);
}
