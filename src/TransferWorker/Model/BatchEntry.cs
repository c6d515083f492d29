namespace TransferWorker.Model;

internal enum EntryStatus
{
    /// <summary>The queue did not confirm it, and asking again may help.</summary>
    Unconfirmed,
    Done,

    /// <summary>The queue no longer knows this delivery.</summary>
    Refused,
}

/// <summary>One message in a batched delete or change of visibility. The queue fills in how it went.</summary>
internal sealed class BatchEntry(QueueMessage message, TimeSpan invisibleFor = default)
{
    public QueueMessage Message => message;

    public TimeSpan InvisibleFor => invisibleFor;

    public EntryStatus Status { get; set; }

    public string? Error { get; set; }
}
