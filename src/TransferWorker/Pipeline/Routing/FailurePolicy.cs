using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Routing;

/// <summary>Decides what becomes of a message whose work failed: it is returned, dead-lettered, or left to the queue.</summary>
internal sealed class FailurePolicy(Subscription subscription, QueueConsumer consumer, RouteMetrics metrics, PipelineContext context)
{
    private const int MaxRemembered = 120_000;

    private static readonly TimeSpan SendTimeout = TimeSpan.FromSeconds(15);

    private readonly Lock _lock = new();
    private readonly HashSet<string> _leftInQueue = [];
    private readonly DeliveryPolicy _policy = subscription.Policy;

    /// <inheritdoc cref="IDeliveryHandler.LeftInQueue"/>
    public int LeftInQueue => _leftInQueue.Count;

    public void Apply(Delivery delivery, Failure failure)
    {
        if (failure.Reason == Reason.Shutdown)
        {
            consumer.Return(delivery, TimeSpan.Zero);
            return;
        }

        var message = delivery.Message;
        metrics.CountFailure(failure);
        if (!IsFinal(failure, message) || delivery.IsLost)
        {
            var delay = ReturnWithBackoff(delivery, failure.RetryAfter);
            context.Log.WillRetry(
                metrics.Route, message.Id, failure.Label, message.ReceiveCount, Math.Ceiling(delay.TotalSeconds), failure.Detail);
        }
        else if (subscription.DeadLetters is { } deadLetters)
        {
            context.Supervisor.Watch(DeadLetterAsync(delivery, failure, deadLetters));
        }
        else
        {
            context.Log.LeftInQueue(metrics.Route, message.Id, failure.Label, failure.Detail);
            LeaveInQueue(delivery);
        }
    }

    /// <summary>A message that had been left in the queue may be gone after all.</summary>
    public void Forget(Delivery delivery)
    {
        if (LeftInQueue == 0)
        {
            return;
        }

        lock (_lock)
        {
            _leftInQueue.Remove(delivery.Message.Id);
        }
    }

    private bool IsFinal(Failure failure, QueueMessage message) => failure.Kind switch
    {
        FailureKind.Permanent => true,
        FailureKind.Transient => message.ReceiveCount >= _policy.MaxAttempts,
        _ => false,
    };

    private TimeSpan ReturnWithBackoff(Delivery delivery, TimeSpan minDelay)
    {
        var delay = minDelay + context.NextBackoff(delivery.Message.ReceiveCount, _policy.RetryDelay, _policy.MaxRetryDelay);
        metrics.Count(Outcome.Retried);
        consumer.Return(delivery, delay);
        return delay;
    }

    private void LeaveInQueue(Delivery delivery)
    {
        lock (_lock)
        {
            if (context.Options.UntilEmpty && _leftInQueue.Count < MaxRemembered)
            {
                _leftInQueue.Add(delivery.Message.Id);
            }
        }

        ReturnWithBackoff(delivery, TimeSpan.Zero);
    }

    private async Task DeadLetterAsync(Delivery delivery, Failure failure, IDeadLetterQueue deadLetters)
    {
        try
        {
            using var deadline = context.StartDeadline(SendTimeout);
            await deadLetters.SendAsync(delivery.Message, metrics.Route, failure, deadline.Token);
        }
        catch (Exception exception)
        {
            var sendFailure = Failure.From(exception, Stage.Acknowledge);
            metrics.CountFailure(sendFailure);
            context.Log.DeadLetterFailed(metrics.Route, delivery.Message.Id, failure.Label, failure.Detail, sendFailure.Detail);
            LeaveInQueue(delivery);
            return;
        }

        metrics.Count(Outcome.DeadLettered);
        context.Log.DeadLettered(metrics.Route, delivery.Message.Id, failure.Label, failure.Detail);
        consumer.Delete(delivery);
    }
}
