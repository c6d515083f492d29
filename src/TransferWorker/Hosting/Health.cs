using TransferWorker.Pipeline;

namespace TransferWorker.Hosting;

/// <summary>What the probes report. No problem means healthy.</summary>
internal static class Health
{
    /// <summary>Only what a restart could cure. An outage of SQS or S3 is not among it.</summary>
    public static IEnumerable<string> LivenessProblems(TransferPipeline pipeline)
    {
        if (pipeline.IsStopping)
        {
            return [];
        }

        return pipeline.Routes.Where(route => route.Consumer.Polls.IsStalled).Select(route => $"{route.Name}: the poller has stalled");
    }

    public static IEnumerable<string> ReadinessProblems(TransferPipeline pipeline)
    {
        if (pipeline.IsStopping)
        {
            yield return "stopping";
        }

        foreach (var route in pipeline.Routes.Where(route => !route.Consumer.Polls.IsHealthy))
        {
            yield return $"{route.Name}: the queue does not answer polls";
        }

        foreach (var route in pipeline.Routes.Where(route => route.Breaker.IsPaused))
        {
            yield return $"{route.Name}: paused until its destination takes writes";
        }

        foreach (var route in pipeline.Routes.Where(route => route.EventTrouble is not null))
        {
            yield return $"{route.Name}: its events wait for the queue of Notify";
        }
    }
}
