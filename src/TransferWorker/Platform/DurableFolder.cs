namespace TransferWorker.Platform;

/// <summary>Makes changes to a folder's entries survive a power cut.</summary>
internal static class DurableFolder
{
    public static void Create(string path)
    {
        if (!Directory.Exists(path) && Path.GetDirectoryName(path) is { } parent)
        {
            Create(parent);
            Directory.CreateDirectory(path);
            Flush(parent);
        }
    }

    public static void Flush(string path)
    {
        // Windows has no such call; NTFS journals a rename itself.
        if (!OperatingSystem.IsWindows())
        {
            Libc.FlushFolder(path);
        }
    }
}
