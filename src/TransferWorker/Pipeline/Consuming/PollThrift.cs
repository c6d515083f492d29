namespace TransferWorker.Pipeline.Consuming;

/// <summary>Keeps the polls of a route with batches well filled. The caller locks.</summary>
/// <remarks>
/// A long poll returns at its first message, so a worker that keeps up would pay for a call for each. When replies have lately
/// been less than two thirds full, a short one is followed by a pause, in which messages gather.
/// </remarks>
internal sealed class PollThrift(TimeSpan batchAge)
{
    // In thirds of a message. It lets a backlog have some short replies.
    private const int MaxBalance = 300;

    private static readonly TimeSpan MaxPause = TimeSpan.FromMilliseconds(500);

    private readonly TimeSpan _pause = batchAge / 4 < MaxPause ? batchAge / 4 : MaxPause;
    private int _balance;

    public TimeSpan PausedUntil { get; private set; }

    /// <summary>Whether to poll one at a time.</summary>
    public bool IsInDebt => _balance < 0;

    public void RecordReply(int requested, int received, TimeSpan now)
    {
        _balance = Math.Clamp(_balance + (3 * received) - (2 * requested), -MaxBalance, MaxBalance);
        if (IsInDebt && received < requested)
        {
            PausedUntil = now + _pause;
        }
    }
}
