using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Workers;

/// <summary>What a worker does with the messages of one lane.</summary>
internal interface IDeliveryProcessor
{
    /// <summary>How many of them may run at once. After it has changed, the dispatcher must be refreshed.</summary>
    int MaxRunning { get; }

    /// <summary>Ends when the worker is no longer needed. A message's failure is handled, and never thrown.</summary>
    ValueTask ProcessAsync(Delivery delivery, Worker worker);

    /// <summary>Called once that worker counts as free again.</summary>
    void OnWorkerFreed();
}
