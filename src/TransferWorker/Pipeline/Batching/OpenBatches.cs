using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Batching;

/// <summary>The batch that each partition is filling, and the rules for closing it. The caller locks.</summary>
internal sealed class OpenBatches(BatchLimits limits, Action<Batch> write, PipelineContext context)
{
    private readonly Dictionary<string, Batch> _byPartition = [];
    private readonly LinkedList<Batch> _byAge = [];
    private readonly List<Batch> _bySize = [];

    public int Count => _byAge.Count;

    public int Rows { get; private set; }

    public long MemoryBytes { get; private set; }

    /// <summary>When the oldest reaches its age.</summary>
    public TimeSpan? NextDueAt => _byAge.First?.Value.OpenedAt + limits.MaxAge;

    public void Add(ReadOnlySpan<char> partition, Delivery delivery, int memoryBytes)
    {
        var size = Batch.RowOf(delivery).Size;
        if (_byPartition.GetAlternateLookup<ReadOnlySpan<char>>().TryGetValue(partition, out var batch) && batch.Size + size > limits.MaxSize)
        {
            Close(batch, BatchCause.Size);
            batch = null;
        }

        if (batch?.Lines + Batch.CountLines(delivery) > limits.MaxMessages)
        {
            Close(batch!, BatchCause.Messages);
            batch = null;
        }

        batch ??= Open(partition.ToString());
        batch.Add(delivery, size, memoryBytes);
        Rows++;
        MemoryBytes += memoryBytes;
        if (batch.Size >= limits.MaxSize)
        {
            Close(batch, BatchCause.Size);
        }
        else if (batch.Lines >= limits.MaxMessages)
        {
            Close(batch, BatchCause.Messages);
        }
    }

    public void CloseDue()
    {
        while (NextDueAt - context.Now < Signal.MinDelay)
        {
            Close(_byAge.First!.Value, BatchCause.Age);
        }
    }

    /// <summary>Closes the largest first, until no more than this is open.</summary>
    public void CloseDownTo(int rows, long memoryBytes, BatchCause cause)
    {
        _bySize.AddRange(_byAge);
        _bySize.Sort(static (one, other) => other.Size.CompareTo(one.Size));
        for (var i = 0; Rows > rows || MemoryBytes > memoryBytes; i++)
        {
            Close(_bySize[i], cause);
        }

        _bySize.Clear();
    }

    private Batch Open(string partition)
    {
        var batch = new Batch(partition, context.Now);
        _byPartition.Add(partition, batch);
        _byAge.AddLast(batch.Place);
        return batch;
    }

    private void Close(Batch batch, BatchCause cause)
    {
        _byPartition.Remove(batch.Partition);
        _byAge.Remove(batch.Place);
        Rows -= batch.Count;
        MemoryBytes -= batch.MemoryBytes;
        batch.Cause = cause;
        batch.ClosedAt = context.Now;
        write(batch);
    }
}
