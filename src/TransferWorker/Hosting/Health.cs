using TransferWorker.Pipeline;

namespace TransferWorker.Hosting;

/// <summary>What the probes report. No problem means healthy.</summary>
internal static class Health
{
    /// <summary>Only what a restart could cure. An outage of SQS or S3 is not among it.</summary>
    public static IEnumerable<string> LivenessProblems(TransferPipeline pipeline) =>
        pipeline.Routes.Where(route => route.Receiver.IsStalled && !pipeline.IsStopping).Select(route => $"{route.Name}: the poller has stalled");

    public static IEnumerable<string> ReadinessProblems(TransferPipeline pipeline) =>
    [
        .. pipeline.IsStopping ? ["stopping"] : Array.Empty<string>(),
        .. pipeline.Routes.Where(route => !route.Receiver.IsHealthy).Select(route => $"{route.Name}: the queue does not answer polls"),
        .. pipeline.Routes.Where(route => route.Breaker.State == BreakerState.Paused).Select(route => $"{route.Name}: paused until its destination takes writes"),
    ];
}
