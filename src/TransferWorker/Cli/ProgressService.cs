using Microsoft.Extensions.Hosting;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Cli;

/// <summary>On a terminal, keeps one line of totals up to date.</summary>
internal sealed class ProgressService(TransferPipeline pipeline, MemoryUse memory, Terminal terminal) : BackgroundService
{
    private static readonly TimeSpan Interval = TimeSpan.FromMilliseconds(250);

    private readonly RouteTotals _totals = new(pipeline.Routes);

    protected override async Task ExecuteAsync(CancellationToken stoppingToken)
    {
        using var timer = new PeriodicTimer(Interval);
        using var onStop = stoppingToken.Register(timer.Dispose);
        try
        {
            while (await timer.WaitForNextTickAsync(CancellationToken.None))
            {
                terminal.ShowProgress(Describe());
            }

            terminal.ShowProgress("");
        }
        catch (IOException)
        {
            // The terminal was closed, which is no reason to stop the work.
        }
    }

    private string Describe() =>
        $"{_totals[Outcome.Stored]:N0} stored ({Quantities.FormatSize(_totals.Bytes)}), "
        + $"{_totals[Outcome.Skipped] + _totals[Outcome.Ignored]:N0} skipped, "
        + $"{_totals[Outcome.Retried]:N0} retried, {_totals[Outcome.DeadLettered]:N0} dead | {_totals.Running} running | "
        + $"buffers {Quantities.FormatSize(memory.BytesInUse)} of {Quantities.FormatSize(memory.Budget)}";
}
