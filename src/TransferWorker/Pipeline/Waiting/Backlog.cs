using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Puts together what a route needs for the messages that cannot end yet.</summary>
internal sealed class Backlog
{
    private readonly HistoryBook _book;

    /// <param name="subscription">The route and its queue.</param>
    /// <param name="queue">Holds the messages.</param>
    /// <param name="routes">How many routes share the bounds.</param>
    /// <param name="isWorking">Whether the route has a message under way, besides the one that is failing.</param>
    /// <param name="metrics">The route's.</param>
    /// <param name="context">The pipeline's.</param>
    public Backlog(Subscription subscription, RunningQueue queue, int routes, Func<bool> isWorking, RouteMetrics metrics, PipelineContext context)
    {
        _book = new HistoryBook(HistoryBook.TotalCapacity / routes, context);
        Occupancy = new Occupancy(queue.Consumer.IsFifo, routes, context);
        Returns = new Returns(queue.Consumer, _book, queue.Redrive);
        LongWaits = new LongWaits(subscription.Route.Buffers, metrics, context);
        Room = new WaitingRoom(subscription.Policy, Occupancy, Returns, LongWaits, context);
        Pace = queue.Pace;
        Pace.Watch(Occupancy);
        Patience = new Patience(isWorking, Occupancy, context);
    }

    public WaitingRoom Room { get; }

    public Occupancy Occupancy { get; }

    public Returns Returns { get; }

    public ProgressBook Progress { get; } = new();

    public LongWaits LongWaits { get; }

    public PollPace Pace { get; }

    public Patience Patience { get; }

    /// <summary>Starts a history for a message that has none, from this delivery or an earlier one.</summary>
    public History GetHistory(Delivery delivery) => delivery.History ??= _book.Take(delivery.Message) ?? new History();

    /// <summary>A message goes on to its routes, each of which keeps a history of its own.</summary>
    public void Forget(Delivery delivery)
    {
        Patience.RecordProgress();
        _book.Take(delivery.Message);
        delivery.History = null;
    }

    /// <summary>A message was completed or given up.</summary>
    public void RecordEnded(Delivery delivery)
    {
        Patience.RecordProgress();
        if (delivery.History is null)
        {
            _book.Take(delivery.Message);
            Pace.RecordEndedWithoutWaiting();
        }
    }
}
