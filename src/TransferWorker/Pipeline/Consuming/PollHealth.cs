using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>How a queue's polls are going.</summary>
internal sealed class PollHealth(RouteMetrics metrics, PipelineContext context)
{
    private static readonly TimeSpan StallTimeout = TimeSpan.FromMinutes(2);

    private TimeSpan _lastProgress = context.Now;

    /// <summary>Rounds of polls that have failed since one last succeeded.</summary>
    public int ConsecutiveFailures { get; private set; }

    public Failure? LastFailure { get; private set; }

    /// <summary>Whether a poll has outlived its deadline by far. A queue that is down fails polls; it does not stall them.</summary>
    public bool IsStalled => context.Now - _lastProgress > StallTimeout;

    public bool IsHealthy => ConsecutiveFailures == 0 && !IsStalled;

    public void RecordProgress() => _lastProgress = context.Now;

    public void RecordSuccess()
    {
        if (ConsecutiveFailures > 0)
        {
            ConsecutiveFailures = 0;
            context.Log.QueueRecovered(metrics.Route);
        }
    }

    public void RecordFailure(Failure failure, bool isOnlyPoll)
    {
        LastFailure = failure;
        metrics.CountFailure(failure);
        context.Log.ReceiveFailed(metrics.Route, failure.Label, failure.Detail);

        // Polls that fail side by side count as one.
        if (isOnlyPoll || ConsecutiveFailures == 0)
        {
            ConsecutiveFailures++;
        }
    }
}
