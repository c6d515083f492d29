using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>When work is tried again in place, before its message goes back to the queue.</summary>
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

        // After a timeout the worker has been held long enough.
        return failure.Reason != Reason.Timeout && failure.RetryAfter <= MaxDelay;
    }
}
