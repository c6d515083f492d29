namespace TransferWorker.Model;

/// <summary>How many messages a queue holds. SQS's figures lag by up to a minute.</summary>
internal readonly record struct QueueDepth(long Visible, long Hidden)
{
    public long Total => Visible + Hidden;

    public string Description => $"{Visible:N0} waiting and {Hidden:N0} in flight or delayed";
}

internal enum QueueUse
{
    Receiving,
    Sending,
}

internal readonly record struct ReceiveRequest(int MaxMessages, TimeSpan Wait, TimeSpan InvisibleFor);

/// <summary>A queue with SQS's semantics. Failures are <see cref="QueueException"/>.</summary>
internal interface IMessageQueue : IDisposable
{
    const int MaxBatchSize = 10;

    /// <summary>The queue's URL or folder.</summary>
    string Address { get; }

    bool IsFifo { get; }

    /// <summary>Puts the messages in the inbox, which the caller must close.</summary>
    Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken);

    Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);

    Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);

    /// <summary>Sends one batch, in order. When it returns, every message is safe in the queue.</summary>
    Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken);

    Task<QueueDepth> CountAsync(CancellationToken cancellationToken);

    /// <summary>The messages that count against the queue's limit on those in flight. 0 if it has no limit.</summary>
    Task<long> CountInFlightAsync(CancellationToken cancellationToken);

    Task<RedrivePolicy> ReadRedrivePolicyAsync(CancellationToken cancellationToken);

    /// <summary>Tries what can be tried without receiving or sending a message.</summary>
    Task<Proof> CheckAsync(QueueUse use, CancellationToken cancellationToken);
}
