namespace TransferWorker.Model;

/// <summary>Where a queue puts the messages of one receive. One instance serves one receive after another.</summary>
internal abstract class Inbox(MessageMemory memory)
{
    private readonly List<QueueMessage> _messages = new(IMessageQueue.MaxBatchSize);

    public MessageDraft Draft { get; } = new(memory);

    /// <summary>The messages of this receive so far.</summary>
    public int Count => HandedOver + _messages.Count;

    /// <summary>Those of them that cannot be taken back.</summary>
    public int HandedOver { get; private set; }

    /// <summary>Waits until the draft has space of this size.</summary>
    /// <remarks>The messages so far are handed over first. They may be what fills the memory, and only their work frees it.</remarks>
    public async Task MakeRoomAsync(int size, CancellationToken cancellationToken)
    {
        OnArrival();
        Draft.Release();
        HandOver();
        try
        {
            await Draft.ReserveAsync(size, cancellationToken);
        }
        catch (OperationCanceledException)
        {
            throw new QueueException("No memory came free for a message in time, so it stays in the queue. Raise MemoryBudget.");
        }
    }

    public void Add(QueueMessage message)
    {
        OnArrival();
        _messages.Add(message);
    }

    /// <summary>Drops the messages that have not been handed over. The queue will deliver them again.</summary>
    public void Discard()
    {
        _messages.ForEach(static message => message.Release());
        _messages.Clear();
    }

    /// <summary>Ends a receive, also a failed one, and returns how many messages it gave.</summary>
    public int Close()
    {
        Draft.Release();
        HandOver();
        var count = HandedOver;
        HandedOver = 0;
        return count;
    }

    /// <summary>Takes messages, and with them the duty to release each. The list is reused.</summary>
    protected abstract void Take(List<QueueMessage> messages);

    /// <summary>The queue has shown a message, which may yet have to wait for room.</summary>
    protected virtual void OnArrival()
    {
    }

    private void HandOver()
    {
        if (_messages.Count == 0)
        {
            return;
        }

        Take(_messages);
        HandedOver += _messages.Count;
        _messages.Clear();
    }
}
