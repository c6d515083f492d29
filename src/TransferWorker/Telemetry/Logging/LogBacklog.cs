namespace TransferWorker.Telemetry.Logging;

/// <summary>Bounds the log lines that wait for standard output, and counts those that are dropped.</summary>
/// <remarks>The console logger can drop lines too, but it tells no one how many, and its limit takes no account of their size.</remarks>
internal sealed class LogBacklog
{
    public const int MaxLines = 16 * 1024;

    private const int MaxCharacters = 2 << 20;

    private readonly Lock _lock = new();
    private readonly Queue<int> _lineLengths = new();
    private int _characters;
    private long _dropped;
    private long _reported;

    public long DroppedLines => Interlocked.Read(ref _dropped);

    public bool IsFull
    {
        get
        {
            lock (_lock)
            {
                return _lineLengths.Count >= MaxLines || _characters >= MaxCharacters;
            }
        }
    }

    public void Add(int lineLength)
    {
        lock (_lock)
        {
            _lineLengths.Enqueue(lineLength);
            _characters += lineLength;
        }
    }

    public void RemoveOldest()
    {
        lock (_lock)
        {
            if (_lineLengths.TryDequeue(out var length))
            {
                _characters -= length;
            }
        }
    }

    public void CountDropped() => Interlocked.Increment(ref _dropped);

    /// <summary>The lines dropped since the last call.</summary>
    public long TakeUnreported()
    {
        lock (_lock)
        {
            var unreported = DroppedLines - _reported;
            _reported += unreported;
            return unreported;
        }
    }
}
