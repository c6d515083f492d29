using System.Diagnostics.CodeAnalysis;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Workers;

/// <summary>One of the fixed pool: runs one message at a time, from any route, or helps with another worker's.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The source has no timer, and an interruption may still hold it.")]
internal sealed class Worker
{
    // It serves one message after another, until one is interrupted.
    private CancellationTokenSource _cancellation = new();

    public async Task RunAsync(Dispatcher dispatcher)
    {
        while (true)
        {
            switch (await dispatcher.Work.ReadAsync())
            {
                case { Lane: { } lane, Delivery: { } delivery }:
                    await lane.Processor.ProcessAsync(delivery, this);
                    dispatcher.FreeWorker(lane);
                    lane.Processor.OnWorkerFreed();
                    break;
                case { LentJob: { } job }:
                    await job();
                    dispatcher.FreeLentWorker();
                    break;
                default:
                    return;
            }
        }
    }

    /// <summary>Returns the token that the delivery's interruption cancels, until <see cref="Detach"/>.</summary>
    public CancellationToken Attach(Delivery delivery)
    {
        delivery.Attach(_cancellation);
        return _cancellation.Token;
    }

    public void Detach(Delivery delivery)
    {
        if (!delivery.TryDetach())
        {
            _cancellation = new CancellationTokenSource();
        }
    }
}
