namespace TransferWorker.Queues;

/// <summary>How many messages a queue holds. SQS's figures lag by up to a minute.</summary>
internal readonly record struct QueueDepth(long Visible, long Hidden)
{
    public long Total => Visible + Hidden;
}

internal readonly record struct ReceiveRequest(int MaxMessages, TimeSpan Wait, TimeSpan InvisibleFor);

/// <summary>A call that the queue refused or did not answer.</summary>
internal sealed class QueueException(string message, Exception? cause = null) : Exception(message, cause)
{
    /// <summary>Whether the queue works, and objects to this message.</summary>
    public bool RejectsMessage { get; init; }

    public bool IsQueueMissing { get; init; }

    /// <summary>Where a batch was taken in part, the positions of the messages that were not.</summary>
    public IReadOnlyList<int>? NotTaken { get; init; }
}

/// <summary>A queue with SQS's semantics. Failures are <see cref="QueueException"/>.</summary>
internal interface IMessageQueue : IDisposable
{
    const int MaxBatch = 10;

    /// <summary>The queue's URL or folder.</summary>
    string Address { get; }

    bool IsFifo { get; }

    Task<IReadOnlyList<QueueMessage>> ReceiveAsync(ReceiveRequest request, CancellationToken cancellationToken);

    Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);

    Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);

    /// <summary>Sends one batch, in order. When it returns, every message is safe in the queue.</summary>
    Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken);

    Task<QueueDepth> CountAsync(CancellationToken cancellationToken);
}
