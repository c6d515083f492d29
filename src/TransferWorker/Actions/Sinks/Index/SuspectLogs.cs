namespace TransferWorker.Actions.Sinks.Index;

/// <summary>Tells a bad log from a bad index, when every row of a log gets the same error.</summary>
/// <remarks>The index is blamed until another log gets in, so that a wrong mapping does not dead-letter the whole queue.</remarks>
internal sealed class SuspectLogs
{
    private const int MaxRemembered = 1024;
    private const int MaxRefusalsAlone = 3;

    private readonly Lock _lock = new();
    private readonly Dictionary<string, int> _refusals = [];
    private readonly HashSet<string> _knownBad = [];

    /// <summary>The index takes rows, so the logs that it refused were at fault.</summary>
    public void RecordIndexed()
    {
        lock (_lock)
        {
            if (_refusals.Count == 0)
            {
                return;
            }

            if (_knownBad.Count >= MaxRemembered)
            {
                _knownBad.Clear();
            }

            _knownBad.UnionWith(_refusals.Keys);
            _refusals.Clear();
        }
    }

    /// <summary>Records that each of a log's rows got one error. True if the log is to blame, and not the index.</summary>
    public bool IsAtFault(string file, long rows)
    {
        lock (_lock)
        {
            // One row alone says nothing about the index.
            if (_knownBad.Remove(file) || (rows == 1 && _refusals.Count == 0))
            {
                return true;
            }

            var refusals = _refusals.GetValueOrDefault(file) + 1;

            // With no other log to compare, it would keep the route paused for ever.
            if (refusals >= MaxRefusalsAlone && _refusals.Count == 1)
            {
                _refusals.Clear();
                return true;
            }

            if (_refusals.Count < MaxRemembered)
            {
                _refusals[file] = refusals;
            }

            return false;
        }
    }
}
