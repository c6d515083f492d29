using TransferWorker.Model;

namespace TransferWorker.Queues;

/// <summary>Sends a dead letter in the fullest form that its queue takes.</summary>
internal sealed class DeadLetterQueue(IMessageQueue queue) : IDeadLetterQueue
{
    public async Task SendAsync(QueueMessage message, string route, Failure failure, CancellationToken cancellationToken)
    {
        var forms = DeadLetter.Forms(message, route, failure, queue.IsFifo).ToArray();
        foreach (var form in forms[..^1])
        {
            try
            {
                await queue.SendAsync([form], cancellationToken);
                return;
            }
            catch (QueueException refusal) when (refusal.RejectsMessage)
            {
                // A queue may have a lower size limit than SQS's own.
            }
        }

        await queue.SendAsync([forms[^1]], cancellationToken);
    }
}
