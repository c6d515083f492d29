namespace TransferWorker.Sources.Remote;

/// <summary>The reads that one file has in flight or has not used yet, in the order of their offsets.</summary>
/// <remarks>A file may always have one. Beyond that, all files of the process share one fixed allowance, and never wait for it.</remarks>
internal sealed class ReadWindow
{
    public const int InitialSize = 4;

    private const int MaxSharedReads = 32;

    private static int s_reads;
    private static int s_openWindows;

    private readonly Queue<(Request Request, int Count, long PostedAt)> _reads = new(InitialSize);
    private int _size = InitialSize;

    public static bool IsContended => s_openWindows > 1;

    public bool IsEmpty => _reads.Count == 0;

    public (Request Request, int Count, long PostedAt) First => _reads.Peek();

    public bool HasRoom => IsEmpty || (_reads.Count < Limit && s_reads < MaxSharedReads);

    /// <summary>Waiting for this sends several requests in one packet.</summary>
    public bool IsWorthFilling => _reads.Count <= Limit * 3 / 4;

    private int Limit => Math.Min(_size, MaxSharedReads / Math.Max(s_openWindows, 1));

    public void Add(Request request, int count, long postedAt)
    {
        if (IsEmpty)
        {
            Interlocked.Increment(ref s_openWindows);
        }

        Interlocked.Increment(ref s_reads);
        _reads.Enqueue((request, count, postedAt));
    }

    public void DropFirst()
    {
        _reads.Dequeue().Request.Dispose();
        Interlocked.Decrement(ref s_reads);
        if (IsEmpty)
        {
            Interlocked.Decrement(ref s_openWindows);
        }
    }

    public void Clear()
    {
        while (!IsEmpty)
        {
            DropFirst();
        }
    }

    /// <summary>On a slow line, a wide window would only keep the other files' replies waiting until they time out.</summary>
    public void Adapt(bool wasPrompt)
    {
        var size = wasPrompt ? _size * 2 : _size / 2;
        _size = Math.Clamp(size, 1, MaxSharedReads);
    }
}
