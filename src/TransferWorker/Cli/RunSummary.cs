using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>How a run ended, and what it used once the host had started.</summary>
internal sealed record RunSummary(RouteTotals Totals, ProcessUsage Usage, bool HasCrashed)
{
    /// <summary>A message that was retried and then stored has not failed.</summary>
    public bool IsClean => !HasCrashed && Totals[Outcome.DeadLettered] == 0 && Totals.LeftInQueue == 0 && Totals.AreDrained;

    public void WriteTo(ILogger log)
    {
        var seconds = Math.Round(Usage.Time.TotalSeconds, 1);
        log.Summary(
            Totals[Outcome.Stored],
            Totals.Objects,
            Totals.Bytes,
            Totals[Outcome.Skipped],
            Totals[Outcome.Ignored],
            Totals[Outcome.Retried],
            Totals[Outcome.DeadLettered],
            Totals.LeftInQueue,
            seconds,
            Usage.AllocatedBytes,
            Usage.Collections,
            ProcessUsage.PeakMemory);
    }
}
