using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

internal enum BreakerState
{
    Running,
    Paused,

    /// <summary>Messages are taken one at a time, until one is stored.</summary>
    Trial,
}

/// <summary>Pauses a route while its destination is down, so that an outage does not spend its messages' attempts.</summary>
internal sealed class Breaker(RouteRunner route, IRouteAction action, PipelineContext context)
{
    // A bucket policy may refuse the probe's key and allow the real ones.
    private const int ProbesBetweenTrials = 8;

    private static readonly TimeSpan FirstProbe = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan LongestProbeGap = TimeSpan.FromSeconds(30);

    private readonly Lock _lock = new();
    private readonly Signal _tripped = new();
    private TimeSpan _resumedAt;

    // Set from a resumption until a message has been stored.
    private bool _awaitsProof;

    public BreakerState State { get; private set; }

    /// <summary>Probes since a message was last stored.</summary>
    public int Probes { get; private set; }

    public string? Cause { get; private set; }

    public void Trip(Failure failure, TimeSpan workStartedAt)
    {
        lock (_lock)
        {
            // Work from before the last pause can fail long after it.
            if (State == BreakerState.Paused || workStartedAt < _resumedAt)
            {
                return;
            }

            (State, Cause) = (BreakerState.Paused, failure.Detail);
        }

        context.Log.RoutePaused(route.Name, failure.Label, failure.Detail);
        route.CloseLane();
        _tripped.Set();
    }

    public void NoteStored()
    {
        if (!_awaitsProof)
        {
            return;
        }

        lock (_lock)
        {
            if (State != BreakerState.Paused)
            {
                (State, Probes, _awaitsProof) = (BreakerState.Running, 0, false);
            }
        }
    }

    public async Task RunAsync(CancellationToken stopping)
    {
        using var onStop = stopping.Register(_tripped.Set);
        while (!stopping.IsCancellationRequested && await _tripped.WaitAsync())
        {
            bool hasAnswered;
            do
            {
                if (!await context.SleepAsync(context.Backoff(Probes + 1, FirstProbe, LongestProbeGap), stopping))
                {
                    return;
                }

                hasAnswered = await ProbeAsync(stopping);
            }
            while (++Probes % ProbesBetweenTrials != 0 && !hasAnswered);

            Resume(hasAnswered);
        }
    }

    private async Task<bool> ProbeAsync(CancellationToken stopping)
    {
        try
        {
            await action.ProbeAsync(stopping);
            return true;
        }
        catch (Exception exception)
        {
            if (!stopping.IsCancellationRequested)
            {
                context.Log.StillPaused(route.Name, Cause = Failure.From(exception, Stage.Store).Detail);
            }

            return false;
        }
    }

    private void Resume(bool hasAnswered)
    {
        route.ReopenLane();
        lock (_lock)
        {
            // A probe that has misled us once is not trusted with a full load again.
            State = hasAnswered && !_awaitsProof ? BreakerState.Running : BreakerState.Trial;
            (_resumedAt, _awaitsProof) = (context.Now, true);
        }

        context.Log.RouteResumed(route.Name);
        route.Receiver.LookAgain();
    }
}
