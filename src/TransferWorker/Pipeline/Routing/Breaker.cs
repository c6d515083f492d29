using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Routing;

internal enum BreakerState
{
    Running,
    Paused,

    /// <summary>Messages are taken one at a time, until one is stored.</summary>
    Trial,
}

/// <summary>Pauses a route while its destination is down, so that an outage does not spend its messages' attempts.</summary>
internal sealed class Breaker(Route route, PipelineContext context)
{
    // A bucket policy may refuse the probe's key and allow the real ones.
    private const int ProbesBetweenTrials = 8;

    private static readonly TimeSpan FirstProbeDelay = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxProbeDelay = TimeSpan.FromSeconds(30);

    private readonly Lock _lock = new();
    private readonly Signal _tripped = new();
    private TimeSpan _resumedAt;

    // Set from a resumption until a message has been stored.
    private bool _isUnproven;

    public event Action? Paused;

    /// <summary>Raised while the state is still paused, so that it cannot undo the next pause.</summary>
    public event Action? Resuming;

    public event Action? Resumed;

    public BreakerState State { get; private set; }

    public bool IsPaused => State == BreakerState.Paused;

    /// <summary>Probes since a message was last stored.</summary>
    public int Probes { get; private set; }

    public string? Cause { get; private set; }

    public void Trip(Failure failure, TimeSpan workStartedAt)
    {
        lock (_lock)
        {
            // Work from before the last pause can fail long after it.
            if (IsPaused || workStartedAt < _resumedAt)
            {
                return;
            }

            State = BreakerState.Paused;
            Cause = failure.Detail;
        }

        context.Log.RoutePaused(route.Name, failure.Label, failure.Detail);
        Paused?.Invoke();
        _tripped.Set();
    }

    public void RecordStored()
    {
        if (!_isUnproven)
        {
            return;
        }

        lock (_lock)
        {
            if (!IsPaused)
            {
                State = BreakerState.Running;
                Probes = 0;
                _isUnproven = false;
            }
        }
    }

    public async Task RunAsync(CancellationToken stopping)
    {
        using var onStop = stopping.Register(_tripped.Set);
        while (!stopping.IsCancellationRequested)
        {
            await _tripped.WaitAsync();
            await ProbeUntilResumedAsync(stopping);
        }
    }

    private async Task ProbeUntilResumedAsync(CancellationToken stopping)
    {
        while (await context.TryDelayAsync(context.NextBackoff(Probes + 1, FirstProbeDelay, MaxProbeDelay), stopping))
        {
            var hasAnswered = await TryProbeAsync(stopping);
            Probes++;
            if (hasAnswered || Probes % ProbesBetweenTrials == 0)
            {
                Resume(hasAnswered);
                return;
            }
        }
    }

    private async Task<bool> TryProbeAsync(CancellationToken stopping)
    {
        try
        {
            await route.Sink.ProbeAsync(stopping);
            return true;
        }
        catch (Exception exception)
        {
            if (!stopping.IsCancellationRequested)
            {
                Cause = Failure.From(exception, Stage.Store).Detail;
                context.Log.StillPaused(route.Name, Cause);
            }

            return false;
        }
    }

    private void Resume(bool hasAnswered)
    {
        Resuming?.Invoke();
        lock (_lock)
        {
            // A probe that has misled us once is not trusted with a full load again.
            State = hasAnswered && !_isUnproven ? BreakerState.Running : BreakerState.Trial;
            _resumedAt = context.Now;
            _isUnproven = true;
        }

        context.Log.RouteResumed(route.Name);
        Resumed?.Invoke();
    }
}
