using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>One route at run time: its loops, and the points where a message enters and leaves them.</summary>
internal sealed class RouteRunner : IWorkContext
{
    // With --until-empty, about ten seconds of failed polls or probes.
    private const int TriesBeforeGivingUp = 4;

    private readonly Route _route;
    private readonly Dispatcher _dispatcher;
    private readonly PipelineContext _context;
    private readonly Lane _lane;
    private bool _hasAnnouncedWait;

    public RouteRunner(Route route, Dispatcher dispatcher, PipelineContext context)
    {
        (_route, _dispatcher, _context) = (route, dispatcher, context);
        _lane = dispatcher.AddLane(route.Queue.IsFifo);
        Metrics = new RouteMetrics(route.Name, context.Metrics);
        Receiver = new Receiver(this, context);
        Heartbeat = new Heartbeat(this, context);
        Acknowledger = new Acknowledger(this, context);
        Breaker = new Breaker(this, route.Action, context);
        Failures = new FailurePolicy(this, route.DeadLetters, context);
    }

    public string Name => _route.Name;

    public IMessageQueue Queue => _route.Queue;

    public IRouteAction Action => _route.Action;

    public DeliveryPolicy Policy => _route.Policy;

    public RouteMetrics Metrics { get; }

    public HeldMessages Held { get; } = new();

    public Receiver Receiver { get; }

    public Heartbeat Heartbeat { get; }

    public Acknowledger Acknowledger { get; }

    public Breaker Breaker { get; }

    public FailurePolicy Failures { get; }

    public int Running => _lane.Running;

    public int Waiting => _lane.Waiting;

    public int Room => _dispatcher.RoomIn(_lane);

    public bool WasDrained { get; private set; }

    public bool HasGivenUp => _context.UntilEmpty
        && (Receiver.FailuresInARow >= TriesBeforeGivingUp || (Breaker.State == BreakerState.Paused && Breaker.Probes >= TriesBeforeGivingUp));

    public ILogger Log => _context.Log;

    public bool IsWorkerWanted => _dispatcher.IsWorkerWanted;

    public bool TryBorrowWorker(Func<Task> errand) => _dispatcher.TryLend(errand);

    public void CountProgress(Completion completion) => Metrics.CountObjects(completion);

    public void CountRows(RowOutcome outcome, long count) => Metrics.CountRows(outcome, count);

    public void Accept(IReadOnlyList<QueueMessage> messages)
    {
        var now = _context.Now;
        var deliveries = new Delivery[messages.Count];
        for (var i = 0; i < deliveries.Length; i++)
        {
            Held.Add(deliveries[i] = new Delivery(this, messages[i], now) { HiddenUntil = now + Policy.VisibilityTimeout });
        }

        if (!_dispatcher.TryAdd(_lane, deliveries))
        {
            HandBack(deliveries);
        }
    }

    public void FreeWorker()
    {
        _dispatcher.FreeWorker(_lane);
        Receiver.NoteFinished();
    }

    /// <summary>Lets go of a message. Its FIFO group goes on only if it is gone from the queue, and so cannot run again later.</summary>
    public void Settle(Delivery delivery, bool isGone)
    {
        if (Queue.IsFifo && delivery.WasDispatched)
        {
            HandBack(_dispatcher.AdvanceGroup(_lane, delivery, isGone));
        }

        if (isGone)
        {
            Failures.Forget(delivery);
        }

        Held.Remove(delivery);
        Receiver.LookAgain();
    }

    public void CloseLane() => HandBack(_dispatcher.Close(_lane));

    public void ReopenLane() => _dispatcher.Reopen(_lane);

    /// <summary>After an empty poll: whether nothing is left but messages that failed for good, not even hidden ones.</summary>
    public async Task<bool> IsDrainedAsync(CancellationToken cancellationToken)
    {
        if (Held.Count > 0)
        {
            return WasDrained = false;
        }

        var remaining = (await Queue.CountAsync(cancellationToken)).Total - Failures.LeftInQueue;
        if (remaining > 0 && !_hasAnnouncedWait)
        {
            _hasAnnouncedWait = true;
            _context.Log.WaitingForHiddenMessages(Name, remaining);
        }

        return WasDrained = remaining <= 0;
    }

    private void HandBack(Delivery[] deliveries)
    {
        foreach (var delivery in deliveries)
        {
            Acknowledger.Return(delivery, TimeSpan.Zero);
        }
    }
}
