using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>The three calls that messages need while they are worked on. Failures are <see cref="QueueException"/>.</summary>
internal interface IMessageCalls : IDisposable
{
    Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken);

    Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);

    Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken);
}
