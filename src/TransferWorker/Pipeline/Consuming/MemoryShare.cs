using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Works out how many more of a queue's messages the memory could take, going by the size of its recent ones.</summary>
/// <remarks>Each queue has an equal share. It may pass that while half of the memory is free. The caller locks.</remarks>
internal sealed class MemoryShare(MessageMemory memory, int queues)
{
    private int? _typicalSize;

    public bool HasLargeMessages => _typicalSize > MessageMemory.MaxSmallRental;

    private int TypicalSize => _typicalSize ?? QueueMessage.MaxBytes;

    public void RecordReceived(int count, int largestSize)
    {
        // The estimate follows a large message at once, and forgets it slowly.
        var decayed = (_typicalSize ?? 0) * Math.Pow(15.0 / 16, count);
        _typicalSize = Math.Max(largestSize, (int)decayed);
    }

    public int CountFitting(int heldBytes)
    {
        // However many queues there are, each may have one message.
        var share = Math.Max(memory.MaxRental / queues, TypicalSize + (TypicalSize / 2));
        var spare = (memory.Capacity / 2) - memory.BytesInUse;
        var free = Math.Max(memory.Capacity - memory.BytesInUse, TypicalSize);
        var allowed = Math.Max(share - heldBytes, spare);
        return Math.Min(allowed, free) / TypicalSize;
    }

    /// <summary>The space to have ready for a receive, in which even the last message may be of the largest kind.</summary>
    public int GetSpaceFor(int count) => Math.Min(QueueMessage.MaxSize + ((count - 1) * TypicalSize), memory.MaxRental);
}
