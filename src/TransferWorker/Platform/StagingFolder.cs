namespace TransferWorker.Platform;

/// <summary>
/// Where files are written before a rename publishes them whole. It lies inside the folder it serves, so on the same disk.
/// </summary>
internal sealed class StagingFolder(string parent)
{
    public const string Name = ".transfer-worker";

    private static readonly TimeSpan MinAbandonedAge = TimeSpan.FromMinutes(1);

    private readonly string _path = Path.Join(parent, Name, "staging");
    private int _wasSwept;

    public StagedFile CreateFile()
    {
        DurableFolder.Create(_path);
        if (Interlocked.Exchange(ref _wasSwept, 1) == 0)
        {
            RemoveAbandonedFiles();
        }

        return new StagedFile(Path.Join(_path, Guid.NewGuid().ToString("N")));
    }

    // A file that nobody has locked was left by a killed process, unless its writer is between two steps.
    private void RemoveAbandonedFiles()
    {
        foreach (var file in new DirectoryInfo(_path).EnumerateFiles())
        {
            if (DateTime.UtcNow - file.LastWriteTimeUtc <= MinAbandonedAge)
            {
                continue;
            }

            try
            {
                File.OpenHandle(file.FullName, FileMode.Open, FileAccess.Write, FileShare.None, FileOptions.DeleteOnClose).Dispose();
            }
            catch (IOException)
            {
                // Another process is still writing it.
            }
        }
    }
}
