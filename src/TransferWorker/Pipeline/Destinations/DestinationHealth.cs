using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Destinations;

/// <summary>Tells a destination that is down from one that is busy, or refuses one key, and slows or pauses the route to match.</summary>
/// <remarks>A message is to blame only on evidence that others can be stored while it cannot.</remarks>
internal sealed class DestinationHealth
{
    // So many messages refused in a row are more than bad luck.
    private const int SuspectStreak = 3;

    // And with so many, a probe that succeeds is not believed.
    private const int OutageStreak = 8;

    // An error that names no key is blamed on a message only when it has come this often.
    private const int RefusalsToBlame = 3;

    private static readonly TimeSpan FirstPostponement = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxPostponement = TimeSpan.FromMinutes(1);

    private readonly Prober _prober;
    private readonly Throttle _throttle;
    private readonly Func<int> _countRunning;
    private readonly PipelineContext _context;
    private readonly TimeSpan _retryFor;
    private readonly HashSet<string> _partitionsInStreak = [];
    private TimeSpan _streakStartedAt;
    private long _lastStoredTicks = -1;
    private int _streak;

    public DestinationHealth(Subscription subscription, Func<int> countRunning, PipelineContext context)
    {
        var route = subscription.Route;
        _retryFor = subscription.Policy.RetryFor;
        _countRunning = countRunning;
        _context = context;
        _prober = new Prober(route.Sink, context);
        _throttle = new Throttle(route.Name, context);
        Breaker = new Breaker(route, _prober, countRunning, context);

        // The time of an outage says nothing against a key.
        Breaker.Changed += () => _streakStartedAt = context.Now;
    }

    public event Action? PaceRaised;

    public Breaker Breaker { get; }

    /// <summary>How many messages may run.</summary>
    public int Limit => Math.Min(Breaker.Limit, _throttle.Limit);

    public void RecordWritten(Outcome outcome)
    {
        if (outcome == Outcome.Ignored)
        {
            return;
        }

        // Finding that an object exists says little of whether writes are taken.
        if (outcome == Outcome.Stored)
        {
            _lastStoredTicks = _context.Now.Ticks;
            _streak = 0;
        }

        Breaker.RecordStored();
        if (_throttle.RecordStored())
        {
            PaceRaised?.Invoke();
        }
    }

    /// <summary>Acts on an outage that a message met, and returns whether the message itself is to blame.</summary>
    /// <remarks>The batches of one partition share their fate, and so count as one among those that are refused.</remarks>
    public async Task<bool> BlamesMessageAsync(History history, Failure failure, TimeSpan startedAt, string? partition = null)
    {
        if (Breaker.Explains(startedAt))
        {
            return false;
        }

        if (failure.Reason == Reason.Throttled)
        {
            SlowDown(failure, startedAt);
            return false;
        }

        if (history.Refusals++ == 0)
        {
            history.FirstRefusedAt = _context.Now;
            AddToStreak(partition);
        }

        return await (failure.MayBeAboutKey ? JudgeRefusalAsync(history, failure, startedAt) : JudgeErrorAsync(history, failure, startedAt));
    }

    /// <summary>How long work waits after a failure that was not its own.</summary>
    public TimeSpan GetPostponement(History history, Failure failure)
    {
        // A paused route starts nothing, and its work should be ready when it resumes.
        var waitsForResumption = failure.Kind == FailureKind.Outage && Breaker.IsPaused;
        return waitsForResumption ? TimeSpan.Zero : _context.NextBackoff(++history.Postponements, FirstPostponement, MaxPostponement);
    }

    /// <summary>Whether a source's outage is the destination's as well. If so, the route is paused.</summary>
    public async Task<bool> IsDownTooAsync(Failure failure, TimeSpan startedAt)
    {
        if (!Breaker.Explains(startedAt) && await _prober.IsUpAsync())
        {
            return false;
        }

        Breaker.Trip(failure, startedAt);
        return true;
    }

    private void AddToStreak(string? partition)
    {
        lock (_partitionsInStreak)
        {
            if (_streak == 0)
            {
                _streakStartedAt = _context.Now;
                _partitionsInStreak.Clear();
            }

            if (partition is null || (_streak < OutageStreak && _partitionsInStreak.Add(partition)))
            {
                _streak++;
            }
        }
    }

    private void SlowDown(Failure failure, TimeSpan startedAt)
    {
        _throttle.SlowDown(failure, startedAt, _countRunning());
        if (_throttle.IsSpent)
        {
            Breaker.Trip(failure, startedAt);
        }
    }

    /// <summary>While the probe succeeds this never pauses, or a run of refused keys would keep out the messages behind it.</summary>
    private async Task<bool> JudgeRefusalAsync(History history, Failure failure, TimeSpan startedAt)
    {
        var isFirst = history.Refusals == 1;
        if (isFirst && _streak < SuspectStreak)
        {
            return false;
        }

        if (!isFirst && HasStoredSince(startedAt))
        {
            return true;
        }

        if (!await _prober.IsUpAsync() && !_prober.Misleads)
        {
            Breaker.Trip(failure, startedAt);
            return false;
        }

        // With nothing else to store, as behind a FIFO group's head, no more evidence will come.
        var isAlone = _streak < SuspectStreak && HasStoredSince(TimeSpan.Zero);
        var hasWaitedEnough = _context.Now - _streakStartedAt >= _retryFor;
        return !isFirst && (isAlone || hasWaitedEnough || HasStoredSince(history.FirstRefusedAt));
    }

    private async Task<bool> JudgeErrorAsync(History history, Failure failure, TimeSpan startedAt)
    {
        if (Breaker.State == BreakerState.Trial || _streak >= OutageStreak || !await _prober.IsUpAsync())
        {
            Breaker.Trip(failure, startedAt);
            return false;
        }

        return history.Refusals >= RefusalsToBlame && HasStoredSince(history.FirstRefusedAt);
    }

    private bool HasStoredSince(TimeSpan moment) => _lastStoredTicks >= moment.Ticks;
}
