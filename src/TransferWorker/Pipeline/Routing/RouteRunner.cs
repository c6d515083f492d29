using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Stages;
using TransferWorker.Pipeline.Workers;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Routing;

/// <summary>One route as its queue's consumer sees it: takes messages into its lane while its destination is up.</summary>
internal sealed class RouteRunner : IDeliveryHandler
{
    // With --until-empty, about ten seconds of failed polls or probes.
    private const int MaxTriesUntilEmpty = 4;

    private readonly Dispatcher _dispatcher;
    private readonly Lane _lane;
    private readonly bool _untilEmpty;

    public RouteRunner(
        Subscription subscription, QueueConsumer consumer, Dispatcher dispatcher, RouteMetrics metrics, PipelineContext context)
    {
        _dispatcher = dispatcher;
        _untilEmpty = context.Options.UntilEmpty;
        Consumer = consumer;
        Metrics = metrics;
        Breaker = new Breaker(subscription.Route, context);
        Breaker.Paused += CloseLane;
        Breaker.Resuming += ReopenLane;
        Breaker.Resumed += consumer.Wake;
        Failures = new FailurePolicy(subscription, consumer, metrics, context);

        var flow = new MessageFlow(subscription.Route, dispatcher, context.Clock);
        var processor = new DeliveryProcessor(flow, consumer, Breaker, Failures, metrics, context);
        OnHold = processor.OnHold;
        _lane = dispatcher.AddLane(processor, consumer.IsFifo);
    }

    public string Name => Metrics.Route;

    public QueueConsumer Consumer { get; }

    public RouteMetrics Metrics { get; }

    public Breaker Breaker { get; }

    public FailurePolicy Failures { get; }

    /// <inheritdoc cref="DeliveryProcessor.OnHold"/>
    public PendingCount OnHold { get; }

    public int Running => _lane.Running;

    public int Waiting => _lane.Waiting;

    public bool WasDrained => Consumer.WasDrained;

    public int Room => _dispatcher.GetRoom(_lane);

    public int LeftInQueue => Failures.LeftInQueue;

    public Intake Intake => Breaker.State switch
    {
        BreakerState.Paused => Intake.Closed,
        BreakerState.Trial => Intake.OneAtATime,
        _ => Intake.Open,
    };

    public bool HasGivenUp
    {
        get
        {
            var isQueueDown = Consumer.Polls.ConsecutiveFailures >= MaxTriesUntilEmpty;
            var isDestinationDown = Breaker.IsPaused && Breaker.Probes >= MaxTriesUntilEmpty;
            return _untilEmpty && (isQueueDown || isDestinationDown);
        }
    }

    public void Accept(Delivery[] deliveries)
    {
        if (!_dispatcher.TryAdd(_lane, deliveries))
        {
            HandBack(deliveries);
        }
    }

    public void OnSettled(Delivery delivery, bool isGone)
    {
        // A FIFO group goes on only if its message is gone from the queue, and so cannot run again later.
        if (Consumer.IsFifo && delivery.WasDispatched)
        {
            HandBack(_dispatcher.AdvanceGroup(_lane, delivery, isGone));
        }

        if (isGone)
        {
            Failures.Forget(delivery);
        }
    }

    /// <summary>Hands back the messages that have not started, and takes no more.</summary>
    public void CloseLane() => HandBack(_dispatcher.Close(_lane));

    private void ReopenLane() => _dispatcher.Reopen(_lane);

    private void HandBack(Delivery[] deliveries)
    {
        foreach (var delivery in deliveries)
        {
            Consumer.Return(delivery, TimeSpan.Zero);
        }
    }
}
