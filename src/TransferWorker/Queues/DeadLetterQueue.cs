using System.Diagnostics.CodeAnalysis;
using TransferWorker.Model;
using TransferWorker.Queues.Sqs;

namespace TransferWorker.Queues;

/// <summary>Sends a dead letter in the fullest form that its queue takes.</summary>
[SuppressMessage("Design", "CA1001", Justification = "A semaphore whose wait handle is never used holds nothing to release.")]
internal sealed class DeadLetterQueue(IMessageQueue queue) : IDeadLetterQueue
{
    // Sending makes several copies of a message, outside the budget, so large letters go one at a time.
    private readonly SemaphoreSlim _largeTurn = new(1);

    public async Task SendAsync(QueueMessage message, string route, Failure failure, CancellationToken cancellationToken)
    {
        if (message.Body.Length < OutgoingMessage.LargeBody)
        {
            await SendFullestAsync(message, route, failure, cancellationToken);
            return;
        }

        await _largeTurn.WaitAsync(cancellationToken);
        try
        {
            await SendFullestAsync(message, route, failure, cancellationToken);
        }
        finally
        {
            _largeTurn.Release();
        }
    }

    private async Task SendFullestAsync(QueueMessage message, string route, Failure failure, CancellationToken cancellationToken)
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
