using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Decides what becomes of a message whose work failed: it is returned, dead-lettered, or left to the queue.</summary>
internal sealed class FailurePolicy(RouteRunner route, IMessageQueue? deadLetters, PipelineContext context)
{
    private const int MostRemembered = 120_000;

    private static readonly TimeSpan SendDeadline = TimeSpan.FromSeconds(15);

    private readonly Lock _lock = new();
    private readonly HashSet<string> _leftInQueue = [];

    /// <summary>With <c>--until-empty</c>, how many messages failed for good and are still in the queue.</summary>
    public int LeftInQueue => _leftInQueue.Count;

    public void Apply(Delivery delivery, Failure failure)
    {
        var (message, policy) = (delivery.Message, route.Policy);
        if (failure.Reason == Reason.Shutdown)
        {
            route.Acknowledger.Return(delivery, TimeSpan.Zero);
            return;
        }

        route.Metrics.CountFailure(failure);
        var isFinal = failure.Kind == FailureKind.Permanent || (failure.Kind == FailureKind.Transient && message.ReceiveCount >= policy.MaxAttempts);
        if (!isFinal || delivery.IsLost)
        {
            var delay = Return(delivery, failure.RetryAfter);
            context.Log.WillRetry(route.Name, message.Id, failure.Label, message.ReceiveCount, Math.Ceiling(delay.TotalSeconds), failure.Detail);
        }
        else if (deadLetters is null)
        {
            context.Log.LeftInQueue(route.Name, message.Id, failure.Label, failure.Detail);
            Leave(delivery);
        }
        else
        {
            _ = DeadLetterAsync(delivery, failure, deadLetters);
        }
    }

    /// <summary>Notes that a message which had been left is gone after all.</summary>
    public void Forget(Delivery delivery)
    {
        if (LeftInQueue > 0)
        {
            lock (_lock)
            {
                _leftInQueue.Remove(delivery.Message.Id);
            }
        }
    }

    private TimeSpan Return(Delivery delivery, TimeSpan atLeast)
    {
        var delay = atLeast + context.Backoff(delivery.Message.ReceiveCount, route.Policy.RetryDelay, route.Policy.MaxRetryDelay);
        route.Metrics.Count(Outcome.Retried);
        route.Acknowledger.Return(delivery, delay);
        return delay;
    }

    private void Leave(Delivery delivery)
    {
        lock (_lock)
        {
            if (context.UntilEmpty && _leftInQueue.Count < MostRemembered)
            {
                _leftInQueue.Add(delivery.Message.Id);
            }
        }

        Return(delivery, TimeSpan.Zero);
    }

    private async Task DeadLetterAsync(Delivery delivery, Failure failure, IMessageQueue queue)
    {
        try
        {
            await SendFullestFormAsync(delivery.Message, failure, queue);
        }
        catch (Exception exception)
        {
            var sendFailure = Failure.From(exception, Stage.Acknowledge);
            route.Metrics.CountFailure(sendFailure);
            context.Log.DeadLetterFailed(route.Name, delivery.Message.Id, failure.Label, failure.Detail, sendFailure.Detail);
            Leave(delivery);
            return;
        }

        route.Metrics.Count(Outcome.DeadLettered);
        context.Log.DeadLettered(route.Name, delivery.Message.Id, failure.Label, failure.Detail);
        route.Acknowledger.Delete(delivery);
    }

    private async Task SendFullestFormAsync(QueueMessage message, Failure failure, IMessageQueue queue)
    {
        using var deadline = context.Deadline(SendDeadline);
        var forms = DeadLetter.Forms(message, route.Name, failure, queue.IsFifo).ToArray();
        for (var i = 0; ; i++)
        {
            try
            {
                await queue.SendAsync([forms[i]], deadline.Token);
                return;
            }
            catch (QueueException refusal) when (refusal.RejectsMessage && i < forms.Length - 1)
            {
                // A queue may have a lower size limit than SQS's own.
            }
        }
    }
}
