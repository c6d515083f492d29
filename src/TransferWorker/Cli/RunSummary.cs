using System.Diagnostics;
using Microsoft.Extensions.Logging;
using Storage.Core.Buffers;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>The totals of all routes, and the process's allocation since the host started.</summary>
internal sealed class RunSummary(IReadOnlyList<RouteRunner> routes)
{
    private readonly long _startedAt = Stopwatch.GetTimestamp();
    private readonly long _allocatedAtStart = GC.GetTotalAllocatedBytes(precise: true);
    private readonly int _collectionsAtStart = GC.CollectionCount(0);

    public static long PeakMemory
    {
        get
        {
            using var process = Process.GetCurrentProcess();
            return Math.Max(process.PeakWorkingSet64, process.WorkingSet64);
        }
    }

    public long Bytes => routes.Sum(route => route.Metrics.Bytes);

    public long Objects => routes.Sum(route => route.Metrics.Objects);

    public long Allocated => GC.GetTotalAllocatedBytes(precise: true) - _allocatedAtStart;

    public int Collections => GC.CollectionCount(0) - _collectionsAtStart;

    /// <summary>A message that was retried and then stored has not failed.</summary>
    public bool IsClean => this[Outcome.DeadLettered] == 0 && Left == 0 && routes.All(route => route.WasDrained);

    private int Left => routes.Sum(route => route.Failures.LeftInQueue);

    private double Seconds => Stopwatch.GetElapsedTime(_startedAt).TotalSeconds;

    public long this[Outcome outcome] => routes.Sum(route => route.Metrics[outcome]);

    public string Progress(BlockPool pool) =>
        $"{this[Outcome.Stored]:N0} stored ({Quantities.FormatSize(Bytes)}), {this[Outcome.Skipped] + this[Outcome.Ignored]:N0} skipped, "
        + $"{this[Outcome.Retried]:N0} retried, {this[Outcome.DeadLettered]:N0} dead | {routes.Sum(route => route.Running)} running | "
        + $"buffers {Quantities.FormatSize(pool.BytesInUse)} of {Quantities.FormatSize(pool.Budget)}";

    public void WriteTo(ILogger log)
    {
        var (seconds, allocated) = (Math.Round(Seconds, 1), Allocated);
        log.Summary(
            this[Outcome.Stored], Objects, Bytes, this[Outcome.Skipped], this[Outcome.Ignored], this[Outcome.Retried], this[Outcome.DeadLettered], Left, seconds, allocated, Collections, PeakMemory);
    }
}
