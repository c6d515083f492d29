using System.Threading.Channels;
using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Gathers messages for one call to their queue, until the call is full or has waited long enough.</summary>
internal sealed class DeliveryBatcher(TimeSpan maxWait, int routes, PipelineContext context)
{
    // The messages that are being worked on, as many again that leave a batch, and those that wait for a retry or an event.
    private readonly Channel<Delivery> _pending =
        Channel.CreateBounded<Delivery>(routes * 2 * (Demand.MaxHeld(context.Options.Workers) + Demand.MaxWaiting));

    private readonly Signal _wake = new();

    private bool IsFull => _pending.Reader.Count >= IMessageQueue.MaxBatchSize;

    /// <summary>There is a place for every held message, so this fails only after <see cref="Complete"/>.</summary>
    public bool TryAdd(Delivery delivery)
    {
        var wasAdded = _pending.Writer.TryWrite(delivery);
        if (IsFull)
        {
            _wake.Set();
        }

        return wasAdded;
    }

    public void Complete() => _pending.Writer.Complete();

    /// <summary>Starts a call for each batch, and waits for none of them.</summary>
    public async Task RunAsync(Func<List<Delivery>, Task> send)
    {
        using var timer = _wake.CreateTimer(context.Clock);
        while (await _pending.Reader.WaitToReadAsync())
        {
            var dueAt = context.Now + maxWait;
            for (var left = maxWait; left >= Signal.MinDelay && !IsFull; left = dueAt - context.Now)
            {
                timer.Change(left, Timeout.InfiniteTimeSpan);
                await _wake.WaitAsync();
            }

            context.Supervisor.Watch(send(TakeBatch()));
        }
    }

    private List<Delivery> TakeBatch()
    {
        var batch = new List<Delivery>(IMessageQueue.MaxBatchSize);
        while (batch.Count < IMessageQueue.MaxBatchSize && _pending.Reader.TryRead(out var delivery))
        {
            batch.Add(delivery);
        }

        return batch;
    }
}
