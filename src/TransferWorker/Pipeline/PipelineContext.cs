using Microsoft.Extensions.Logging;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>What every part of the pipeline shares. A simulation supplies its own clock and random numbers.</summary>
internal sealed record PipelineContext(int Workers, TimeSpan ShutdownGrace, TransferMetrics Metrics, ILogger Log)
{
    /// <summary>Whether a route ends once its queue is drained.</summary>
    public bool UntilEmpty { get; init; }

    public TimeProvider Clock { get; init; } = TimeProvider.System;

    public Random Random { get; init; } = Random.Shared;

    /// <summary>The time on a clock that never steps.</summary>
    public TimeSpan Now => Clock.GetElapsedTime(0);

    public TimeSpan Backoff(int attempt, TimeSpan first, TimeSpan longest) => Storage.Common.Backoff.After(attempt, first, longest, Random);

    /// <summary>Waits, and returns false instead of throwing if that is cut short.</summary>
    public async Task<bool> SleepAsync(TimeSpan time, CancellationToken cancellationToken)
    {
        await Task.Delay(time, Clock, cancellationToken).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
        return !cancellationToken.IsCancellationRequested;
    }

    public CancellationTokenSource Deadline(TimeSpan time) => new(time, Clock);
}
