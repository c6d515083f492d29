namespace TransferWorker.Model;

/// <summary>In snake case, the <c>outcome</c> label. Of the first three, the lowest speaks for a message with several files.</summary>
internal enum Outcome
{
    Stored,
    Skipped,
    Ignored,
    Retried,
    DeadLettered,
}
