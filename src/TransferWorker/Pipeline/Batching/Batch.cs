using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Batching;

/// <summary>The messages that will share an object. They are linked through each other, as a list of them would be a large object.</summary>
internal sealed class Batch(string partition, TimeSpan openedAt)
{
    /// <summary>A message's objects on the managed heap, and its part of its batch's.</summary>
    public const int BookkeepingPerRow = 400;

    private Delivery? _last;

    public string Partition => partition;

    public TimeSpan OpenedAt => openedAt;

    public TimeSpan ClosedAt { get; set; }

    public BatchCause Cause { get; set; }

    /// <summary>Its place among the open batches, by age.</summary>
    public LinkedListNode<Batch> Place => field ??= new(this);

    public History History => field ??= new();

    public Delivery? First { get; private set; }

    public int Count { get; private set; }

    /// <summary>More than <see cref="Count"/> where messages are lists.</summary>
    public int Lines { get; private set; }

    /// <summary>The bytes of its lines.</summary>
    public long Size { get; private set; }

    /// <summary>What its messages take of the <see cref="RowMemory"/>.</summary>
    public long MemoryBytes { get; private set; }

    /// <summary>What it takes of the route's budget.</summary>
    public long Cost => MemoryBytes + ((long)Count * BookkeepingPerRow);

    public static Row RowOf(Delivery delivery) => (delivery as BatchedRun)?.Row ?? Row.Of(delivery.Message);

    public static int CountLines(Delivery delivery) => (delivery as BatchedRun)?.Lines ?? 1;

    public void Add(Delivery delivery, int size, int memoryBytes)
    {
        _last?.NextInBatch = delivery;
        First ??= delivery;
        _last = delivery;
        Count++;
        Lines += CountLines(delivery);
        Size += size;
        MemoryBytes += memoryBytes;
    }

    public IEnumerable<Row> ReadRows() => ListMessages().Select(RowOf);

    public IEnumerable<Delivery> ListMessages()
    {
        for (var delivery = First; delivery is not null; delivery = delivery.NextInBatch)
        {
            yield return delivery;
        }
    }

    /// <summary>Unlinks the first message, so that one that lingers keeps no other from the garbage collector.</summary>
    public Delivery? TakeFirst()
    {
        var first = First;
        First = first?.NextInBatch;
        first?.NextInBatch = null;
        return first;
    }
}
