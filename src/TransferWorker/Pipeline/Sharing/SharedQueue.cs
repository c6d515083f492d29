using System.Numerics;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Routing;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Pipeline.Workers;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Sharing;

/// <summary>Several routes as their queue's consumer sees them. Each message first passes a route that only chooses among them.</summary>
/// <remarks>That route has workers of its own, and keeps the order of FIFO groups for all the others.</remarks>
internal sealed class SharedQueue : IDeliveryHandler
{
    private static readonly TimeSpan QuietBeforeGivingUp = TimeSpan.FromSeconds(3);

    private readonly RouteRunner[] _routes;
    private readonly PollPace _pace;
    private readonly PipelineContext _context;
    private TimeSpan _lastDeletedAt;

    public SharedQueue(
        Subscription subscription, RunningQueue queue, Dispatcher workers, Dispatcher choosers, TransferMetrics metrics, PipelineContext context)
    {
        _pace = queue.Pace;
        _context = context;
        _routes = [.. subscription.Choices.Select(route => new RouteRunner(route, queue, workers, metrics, context))];
        Chooser = new RouteRunner(subscription, queue, choosers, metrics, context, Forward);
    }

    public RouteRunner Chooser { get; }

    public IReadOnlyList<RouteRunner> Routes => _routes;

    /// <summary>That of the route which takes most, since the next message may be for it.</summary>
    public Intake Intake => (Intake)Aggregate(static route => (int)route.Intake, Math.Min);

    public int Room => Math.Min(Chooser.Room, Aggregate(static route => route.Room, Math.Max) - Chooser.Running - Chooser.Ready);

    public int SetAside => Chooser.SetAside + Aggregate(static route => route.SetAside, Sum);

    public int LeftInQueue => Chooser.LeftInQueue + Aggregate(static route => route.LeftInQueue, Sum);

    /// <summary>Not before the routes that are well have run out of work.</summary>
    public bool HasGivenUp =>
        (Chooser.HasGivenUp || Array.Exists(_routes, static route => route.HasGivenUp))
        && Array.TrueForAll(_routes, static route => route.HasGivenUp || route.IsIdle)
        && _context.Now - _lastDeletedAt >= QuietBeforeGivingUp;

    public TimeSpan ClaimPoll()
    {
        var wait = _pace.ClaimPoll();
        if (wait == TimeSpan.Zero)
        {
            Array.ForEach(_routes, static route => route.RecordPoll());
        }

        return wait;
    }

    public void OnQueueEmpty()
    {
        if (Chooser.Running == 0 && Chooser.Ready == 0)
        {
            Array.ForEach(_routes, static route => route.OnQueueEmpty());
        }
    }

    public void Accept(Delivery[] deliveries) => Chooser.Accept(deliveries);

    public void OnSettled(Delivery delivery, bool isGone)
    {
        _lastDeletedAt = isGone ? _context.Now : _lastDeletedAt;
        delivery.TakenBy?.OnSettled(delivery, isGone);
        if (delivery.Split?.Last is { } last)
        {
            last.Handler.OnSettled(last, isGone);
        }

        Chooser.OnSettled(delivery, isGone);
    }

    private static int Sum(int one, int other) => one + other;

    private int Aggregate(Func<RouteRunner, int> read, Func<int, int, int> combine)
    {
        var result = read(_routes[0]);
        foreach (var route in _routes.AsSpan(1))
        {
            result = combine(result, read(route));
        }

        return result;
    }

    private void Forward(Delivery delivery, ulong choices)
    {
        if (BitOperations.IsPow2(choices))
        {
            var route = _routes[BitOperations.TrailingZeroCount(choices)];
            delivery.TakenBy = route;
            route.Offer(delivery);
            return;
        }

        foreach (var part in Divide(delivery, choices))
        {
            ((RouteRunner)part.Handler).Offer(part);
        }
    }

    private Part[] Divide(Delivery delivery, ulong choices)
    {
        var parts = new Part[BitOperations.PopCount(choices)];
        for (var i = 0; i < parts.Length; i++, choices &= choices - 1)
        {
            parts[i] = new Part(delivery, _routes[BitOperations.TrailingZeroCount(choices)]) { IsLost = delivery.IsLost };
        }

        delivery.Split = new Split(parts);

        // An interruption that came earlier has not reached the parts.
        if (delivery.Interruption is { } reason)
        {
            delivery.Interrupt(reason);
        }

        return parts;
    }
}
