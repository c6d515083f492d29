using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Destinations;

internal enum BreakerState
{
    Running,
    Paused,

    /// <summary>Messages start one at a time, until a file is stored.</summary>
    Trial,
}

/// <summary>Pauses a route while its destination is down, and probes until it is back.</summary>
internal sealed class Breaker(Route route, Prober prober, Func<int> countRunning, PipelineContext context)
{
    // A bucket policy may refuse the probe's key and allow the real ones.
    private const int ProbesBetweenTrials = 8;

    private static readonly TimeSpan FirstProbeDelay = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxProbeDelay = TimeSpan.FromSeconds(30);

    // A trial must not wait for one long file.
    private static readonly TimeSpan TrialInterval = TimeSpan.FromSeconds(5);

    private readonly Lock _lock = new();
    private readonly Signal _tripped = new();
    private TimeSpan _resumedAt;
    private int _runningAtResumption;
    private bool _mayBeAboutKey;
    private bool _hasProbeAnswered;

    // A trial that no probe has encouraged is no news, and nor is its failure.
    private bool _isLoggedAsPaused;

    // Set from a resumption until a file has been stored.
    private bool _isUnproven;

    /// <summary><see cref="State"/> has changed, or a probe has failed.</summary>
    public event Action? Changed;

    public BreakerState State { get; private set; }

    public bool IsPaused => State == BreakerState.Paused;

    /// <summary>Probes since a file was last stored.</summary>
    public int Probes { get; private set; }

    public int Trials { get; private set; }

    public string? Cause { get; private set; }

    /// <summary>How many messages may run.</summary>
    public int Limit => State switch
    {
        BreakerState.Paused => 0,
        BreakerState.Trial => _runningAtResumption + 1 + (int)((context.Now - _resumedAt) / TrialInterval),
        _ => int.MaxValue,
    };

    /// <summary>Whether a pause already accounts for the failure of some work, which can come long after it.</summary>
    public bool Explains(TimeSpan workStartedAt) => IsPaused || workStartedAt < _resumedAt;

    public void Trip(Failure failure, TimeSpan workStartedAt)
    {
        lock (_lock)
        {
            if (Explains(workStartedAt))
            {
                return;
            }

            State = BreakerState.Paused;
            Cause = failure.Detail;
            _mayBeAboutKey = failure.MayBeAboutKey;
        }

        route.Buffers?.RefuseWaits(() => new TransferException(failure));
        if (!Interlocked.Exchange(ref _isLoggedAsPaused, true))
        {
            context.Log.RoutePaused(route.Name, failure.Label, failure.Detail);
        }

        Changed?.Invoke();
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
            if (IsPaused)
            {
                return;
            }

            State = BreakerState.Running;
            Probes = 0;
            prober.Misleads = !_hasProbeAnswered;
            _isUnproven = false;
        }

        LogResumed();
        Changed?.Invoke();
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
            var failure = await prober.ProbeAsync(stopping);
            Probes++;
            if (failure is not null && !stopping.IsCancellationRequested)
            {
                Cause = failure.Detail;
                context.Log.StillPaused(route.Name, Cause);
                Changed?.Invoke();
            }

            if (failure is null || _mayBeAboutKey || Probes % ProbesBetweenTrials == 0)
            {
                Resume(hasProbeAnswered: failure is null);
                return;
            }
        }
    }

    private void Resume(bool hasProbeAnswered)
    {
        route.Buffers?.AllowWaits();
        lock (_lock)
        {
            _resumedAt = context.Now;
            _runningAtResumption = countRunning();
            _hasProbeAnswered = hasProbeAnswered;

            // A probe that has misled us once is not trusted with a full load again.
            State = hasProbeAnswered && !_isUnproven ? BreakerState.Running : BreakerState.Trial;
            Trials += State == BreakerState.Trial ? 1 : 0;
            _isUnproven = true;
        }

        if (hasProbeAnswered)
        {
            LogResumed();
        }

        Changed?.Invoke();
    }

    private void LogResumed()
    {
        if (Interlocked.Exchange(ref _isLoggedAsPaused, false))
        {
            context.Log.RouteResumed(route.Name);
        }
    }
}
