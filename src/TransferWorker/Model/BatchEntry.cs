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
    public QueueMessage Message { get; private set; } = message;

    public TimeSpan InvisibleFor { get; private set; } = invisibleFor;

    public EntryStatus Status { get; set; }

    public string? Error { get; set; }

    /// <summary>Makes it serve another message.</summary>
    public void Reset(QueueMessage next, TimeSpan nextInvisibleFor)
    {
        Message = next;
        InvisibleFor = nextInvisibleFor;
        Status = EntryStatus.Unconfirmed;
        Error = null;
    }
}
