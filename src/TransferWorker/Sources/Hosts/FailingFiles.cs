using TransferWorker.Model;

namespace TransferWorker.Sources.Hosts;

/// <summary>How things stood at its host when a file first failed.</summary>
/// <param name="Read">The number of that read.</param>
/// <param name="ServedBefore">How many reads the host had served.</param>
internal sealed record FailingFile(long Read, long ServedBefore)
{
    /// <summary>The last of the host's streaks of failures that counted it.</summary>
    public long Streak { get; set; } = -1;
}

/// <summary>The files that have failed, and have not been served since. The caller locks.</summary>
internal sealed class FailingFiles
{
    private const int MaxRemembered = 10_000;

    private readonly Dictionary<ulong, FailingFile> _files = [];

    public FailingFile GetOrAdd(SourceAddress address, long read, long served)
    {
        // Forgetting is safe: a file is not blamed again until there is new evidence against it.
        if (_files.Count >= MaxRemembered)
        {
            _files.Clear();
        }

        var fingerprint = address.GetFingerprint();
        if (!_files.TryGetValue(fingerprint, out var file))
        {
            _files[fingerprint] = file = new FailingFile(read, served);
        }

        return file;
    }

    public void Remove(SourceAddress address)
    {
        if (_files.Count > 0)
        {
            _files.Remove(address.GetFingerprint());
        }
    }
}
