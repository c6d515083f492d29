using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>When work is tried again in place, before its message waits without a worker.</summary>
internal static class QuickRetry
{
    public static readonly TimeSpan FirstDelay = TimeSpan.FromMilliseconds(250);
    public static readonly TimeSpan MaxDelay = TimeSpan.FromSeconds(2);

    private const int MaxTries = 3;

    public static bool IsAllowed(Failure failure, int tries)
    {
        if (failure.Kind != FailureKind.Transient || failure.WasRetried || tries >= MaxTries)
        {
            return false;
        }

        // After a timeout the worker has been held long enough, and a host that throttles has a line to wait in.
        return failure.Reason is not (Reason.Timeout or Reason.Throttled) && failure.RetryAfter <= MaxDelay;
    }

    /// <summary>A retry that found its host busy does not undo the failure before it, or a bad file would never use up its attempts.</summary>
    public static Failure ChooseOutcome(Failure? earlier, Failure last) =>
        earlier is not null && last.Line is not null ? earlier with { IsSourceDown = earlier.IsSourceDown || last.IsSourceDown } : last;
}
