using Microsoft.Win32.SafeHandles;

namespace TransferWorker.Platform;

/// <summary>A file that nobody sees until it is published. Disposing it first deletes it.</summary>
internal sealed class StagedFile(string path) : IDisposable
{
    private readonly SafeFileHandle _handle = File.OpenHandle(path, FileMode.CreateNew, FileAccess.Write, FileShare.None);

    public long Length { get; private set; }

    public void Write(ReadOnlySpan<byte> bytes)
    {
        RandomAccess.Write(_handle, bytes, Length);
        Length += bytes.Length;
    }

    /// <summary>Flushes the file and gives it its name; the caller then flushes the folder. False if the name was taken and must be kept.</summary>
    public bool Publish(string target, bool overwrite)
    {
        RandomAccess.FlushToDisk(_handle);
        _handle.Dispose();
        if (!overwrite && !OperatingSystem.IsWindows() && Libc.TryLink(path, target) is { } isLinked && (isLinked || File.Exists(target)))
        {
            return isLinked;
        }

        try
        {
            File.Move(path, target, overwrite);
            return true;
        }
        catch (IOException) when (!overwrite && File.Exists(target))
        {
            return false;
        }
    }

    public void Dispose()
    {
        _handle.Dispose();
        File.Delete(path);
    }
}
