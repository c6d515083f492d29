namespace TransferWorker.Model;

internal interface IDeadLetterQueue
{
    /// <summary>When it returns, the message is safe there with its reason.</summary>
    Task SendAsync(QueueMessage message, string route, Failure failure, CancellationToken cancellationToken);
}
