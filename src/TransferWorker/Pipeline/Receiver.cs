using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Long-polls one queue: with one poll while it is idle, and with as many as the workers need while it is not.</summary>
internal sealed class Receiver(RouteRunner route, PipelineContext context)
{
    private static readonly TimeSpan ReplyAllowance = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan LongestBackoff = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan StalledAfter = TimeSpan.FromMinutes(2);
    private static readonly TimeSpan Tick = TimeSpan.FromSeconds(1);

    private readonly Lock _lock = new();
    private readonly Signal _changed = new();
    private readonly Demand _demand = new(context.Workers);
    private readonly TimeSpan _wait = context.UntilEmpty ? TimeSpan.FromSeconds(1) : route.Policy.PollWait;
    private int _polls;
    private int _pollsAllowed = 1;
    private TimeSpan _lastProgress = context.Now;
    private volatile bool _isDrained;

    /// <summary>Polls that have failed since one last succeeded.</summary>
    public int FailuresInARow { get; private set; }

    public Failure? LastFailure { get; private set; }

    /// <summary>Whether a poll has outlived its deadline by far. A queue that is down fails polls; it does not stall them.</summary>
    public bool IsStalled => context.Now - _lastProgress > StalledAfter;

    public bool IsHealthy => FailuresInARow == 0 && !IsStalled;

    /// <summary>Ends when told to stop or, with <c>--until-empty</c>, when the route is done. Its last polls have returned by then.</summary>
    public async Task RunAsync(CancellationToken stopping)
    {
        // The tick notices workers that other routes have freed.
        using var tick = context.Clock.CreateTimer(static signal => ((Signal)signal!).Set(), _changed, Tick, Tick);
        using var onStop = stopping.Register(_changed.Set);
        while (true)
        {
            var isEnding = stopping.IsCancellationRequested || _isDrained || route.HasGivenUp;
            if (Volatile.Read(ref _polls) == 0)
            {
                _lastProgress = context.Now;
                if (stopping.IsCancellationRequested || route.HasGivenUp || (_isDrained && route.Held.Count == 0))
                {
                    return;
                }

                isEnding = _isDrained = false;
            }

            if (!isEnding && TakeDemand() is > 0 and var count)
            {
                _ = PollAsync(count, stopping);
            }
            else
            {
                await _changed.WaitAsync();
            }
        }
    }

    public void LookAgain() => _changed.Set();

    public void NoteFinished()
    {
        lock (_lock)
        {
            _demand.NoteFinished(context.Now);
        }

        _changed.Set();
    }

    private int TakeDemand()
    {
        lock (_lock)
        {
            var count = _polls >= _pollsAllowed ? 0 : route.Breaker.State switch
            {
                BreakerState.Paused => 0,
                BreakerState.Trial => _polls == 0 && route.Held.Count == 0 ? 1 : 0,
                _ => _demand.NextBatch(route.Room, route.Held.Count, route.Held.BodyCharacters, context.Now),
            };
            _demand.Requested += count;
            _polls += Math.Sign(count);
            return count;
        }
    }

    private async Task PollAsync(int count, CancellationToken stopping)
    {
        IReadOnlyList<QueueMessage> messages = [];
        try
        {
            // A poll is never cancelled for a shutdown: the queue would still hide what it was about to deliver.
            using var deadline = context.Deadline(_wait + ReplyAllowance);
            messages = await route.Queue.ReceiveAsync(new ReceiveRequest(count, _wait, route.Policy.VisibilityTimeout), deadline.Token);
            route.Accept(messages);
            _isDrained = context.UntilEmpty && messages.Count == 0 && await route.IsDrainedAsync(deadline.Token);
            if (FailuresInARow > 0)
            {
                FailuresInARow = 0;
                context.Log.QueueRecovered(route.Name);
            }
        }
        catch (Exception exception)
        {
            var failure = LastFailure = Failure.From(exception, Stage.Receive);
            route.Metrics.CountFailure(failure);
            context.Log.ReceiveFailed(route.Name, failure.Label, failure.Detail);
            _pollsAllowed = 1;
            FailuresInARow += Volatile.Read(ref _polls) == 1 || FailuresInARow == 0 ? 1 : 0;
            await context.SleepAsync(context.Backoff(FailuresInARow, Tick, LongestBackoff), stopping);
        }

        lock (_lock)
        {
            for (var i = 0; i < messages.Count; i++)
            {
                _demand.NoteReceived(messages[i].Body.Length);
            }

            _demand.Requested -= count;
            _pollsAllowed = messages.Count > 0 ? Math.Min(_pollsAllowed + 2, (context.Workers / 2) + 2) : 1;
            _lastProgress = context.Now;
            _polls--;
        }

        _changed.Set();
    }
}
