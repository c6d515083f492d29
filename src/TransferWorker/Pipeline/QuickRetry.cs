using TransferWorker.Model;

namespace TransferWorker.Pipeline;

/// <summary>When work is tried again in place, before its message goes back to the queue.</summary>
internal static class QuickRetry
{
    public static readonly TimeSpan FirstDelay = TimeSpan.FromMilliseconds(250);
    public static readonly TimeSpan LongestDelay = TimeSpan.FromSeconds(2);

    private const int MostTries = 3;

    // After a timeout the worker has been held long enough.
    public static bool Suits(Failure failure, int tries) =>
        tries < MostTries && failure is { Kind: FailureKind.Transient, Reason: not Reason.Timeout, WasRetried: false } && failure.RetryAfter <= LongestDelay;
}
