using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>What the routes of one queue have in common.</summary>
internal sealed class RunningQueue
{
    public RunningQueue(Subscription subscription, MemoryShare share, RouteMetrics metrics, PipelineContext context)
    {
        Consumer = new QueueConsumer(subscription, share, metrics, context);
        Redrive = new RedriveWatch(subscription, Consumer.Polls, context);
        Pace = new PollPace(context);
        IsShared = subscription.Choices.Count > 0;
    }

    public QueueConsumer Consumer { get; }

    public RedriveWatch Redrive { get; }

    public PollPace Pace { get; }

    /// <summary>Whether its routes get only the messages that are chosen for them.</summary>
    public bool IsShared { get; }
}
