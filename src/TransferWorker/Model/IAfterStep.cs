namespace TransferWorker.Model;

/// <summary>Runs once everything that a message asks for is stored, and before the message is deleted.</summary>
internal interface IAfterStep
{
    /// <summary>If it throws, the message fails and may come again. So running twice must do no harm.</summary>
    ValueTask RunAsync(Receipt receipt, CancellationToken cancellationToken);
}
