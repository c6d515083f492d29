using TransferWorker.Model;

namespace TransferWorker.Sources.Hosts;

/// <summary>For each file that is failing, the number of the read in which it first did. The caller locks.</summary>
internal sealed class FirstFailures
{
    private const int MaxRemembered = 20_000;

    private readonly Dictionary<ulong, long> _reads = [];

    public long GetOrAdd(SourceAddress address, long read)
    {
        // Forgetting is safe: a file is not blamed again until there is new evidence against it.
        if (_reads.Count >= MaxRemembered)
        {
            _reads.Clear();
        }

        var file = address.GetFingerprint();
        return _reads.TryAdd(file, read) ? read : _reads[file];
    }

    public void Remove(SourceAddress address)
    {
        if (_reads.Count > 0)
        {
            _reads.Remove(address.GetFingerprint());
        }
    }
}
