using TransferWorker.Model;
using TransferWorker.Queues.Sqs;

namespace TransferWorker.Queues;

/// <summary>Sends a dead letter in the fullest form that its queue takes.</summary>
internal sealed class DeadLetterQueue(IMessageQueue queue) : IDeadLetterQueue
{
    public async Task SendAsync(QueueMessage message, string route, Failure failure, CancellationToken cancellationToken)
    {
        var forms = DeadLetter.Forms(message, route, failure, queue.IsFifo, toFairQueue: queue is SqsQueue { IsFifo: false }).ToArray();
        foreach (var form in forms[..^1])
        {
            try
            {
                await queue.SendAsync([form], cancellationToken);
                return;
            }
            catch (QueueException refusal) when (refusal.RejectsMessage)
            {
                // A queue may have a lower size limit than SQS's own, or take groups only if it is FIFO.
            }
        }

        await queue.SendAsync([forms[^1]], cancellationToken);
    }
}
