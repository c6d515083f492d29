using TransferWorker.Model;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>With <c>--until-empty</c>, says when a route has done nothing but fail on an outage for long enough.</summary>
/// <param name="hasOtherWork">Whether the route has a message under way that could still end by itself.</param>
/// <param name="room">Has those that wait for their own next attempt.</param>
/// <param name="context">Has the clock.</param>
internal sealed class Patience(Func<bool> hasOtherWork, Occupancy room, PipelineContext context)
{
    private static readonly TimeSpan ForOutage = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan ForDelays = TimeSpan.FromMinutes(5);

    private readonly Lock _lock = new();
    private TimeSpan? _failingSince;
    private volatile Failure? _lastFailure;

    /// <summary>The failure on which it ran out.</summary>
    public Failure? EndedBy { get; private set; }

    public void RecordProgress()
    {
        if (_failingSince is null)
        {
            return;
        }

        lock (_lock)
        {
            _failingSince = null;
        }
    }

    /// <summary>A message was really tried, and failed through no fault of its own.</summary>
    public void RecordOutage(Failure failure)
    {
        _lastFailure = failure;
        Check();
    }

    /// <summary>Also for a timer, since a host that has asked for a long wait gives no more failures.</summary>
    public void Check()
    {
        if (!context.Options.UntilEmpty || _lastFailure is not { } failure || hasOtherWork())
        {
            return;
        }

        lock (_lock)
        {
            _failingSince ??= context.Now;
            var expectsDelay = failure.Reason == Reason.Throttled || failure.RetryAfter > TimeSpan.Zero || room[WaitCause.Retry] > 0;
            if (context.Now - _failingSince >= (expectsDelay ? ForDelays : ForOutage))
            {
                EndedBy = failure;
            }
        }
    }
}
