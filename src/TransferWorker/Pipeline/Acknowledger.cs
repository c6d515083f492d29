using System.Threading.Channels;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Deletes a route's messages, or returns them, in batches. Batches overlap, so the queue's latency caps nothing.</summary>
internal sealed class Acknowledger(RouteRunner route, PipelineContext context)
{
    private const int MostTries = 4;

    // A call costs money, and more garbage than a message does, so a delete waits up to a quarter of a second for company.
    private const int MostLingersOfADelete = 10;


    private static readonly TimeSpan Linger = TimeSpan.FromMilliseconds(25);
    private static readonly TimeSpan CallDeadline = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan FirstRetry = TimeSpan.FromMilliseconds(250);

    private readonly Channel<Delivery> _deletes = Channel.CreateBounded<Delivery>(Demand.MostHeld(context.Workers));
    private readonly Channel<Delivery> _returns = Channel.CreateBounded<Delivery>(Demand.MostHeld(context.Workers));

    public Task RunAsync() => Task.WhenAll(BatchAsync(_deletes.Reader, isDelete: true), BatchAsync(_returns.Reader, isDelete: false));

    public void End()
    {
        _deletes.Writer.Complete();
        _returns.Writer.Complete();
    }

    public void Delete(Delivery delivery) => Enqueue(_deletes, delivery);

    public void Return(Delivery delivery, TimeSpan delay) => _ = ReturnAsync(delivery, delay);

    private async Task ReturnAsync(Delivery delivery, TimeSpan delay)
    {
        var latest = delivery.ReceivedAt + Delivery.LongestHold - context.Now;
        await route.Held.StopRenewals(delivery, TimeSpan.FromTicks(Math.Max(0, Math.Min(delay.Ticks, latest.Ticks))));
        if (delivery.IsLost)
        {
            route.Settle(delivery, isGone: false);
        }
        else
        {
            Enqueue(_returns, delivery);
        }
    }

    private void Enqueue(Channel<Delivery> channel, Delivery delivery)
    {
        // The channel has a place for every held message, so this fails only after the end. The queue then redelivers.
        if (!channel.Writer.TryWrite(delivery))
        {
            route.Settle(delivery, isGone: false);
        }
    }

    private async Task BatchAsync(ChannelReader<Delivery> pending, bool isDelete)
    {
        while (await pending.WaitToReadAsync())
        {
            // In a FIFO queue the group's next message waits for this one.
            var mostLingers = !isDelete ? 1 : route.Queue.IsFifo ? 0 : MostLingersOfADelete;
            for (var lingers = 0; lingers < mostLingers && pending.Count < IMessageQueue.MaxBatchSize; lingers++)
            {
                await Task.Delay(Linger, context.Clock);
            }

            var deliveries = new List<Delivery>(IMessageQueue.MaxBatchSize);
            while (deliveries.Count < IMessageQueue.MaxBatchSize && pending.TryRead(out var delivery))
            {
                deliveries.Add(delivery);
            }

            _ = SendAsync(deliveries, isDelete);
        }
    }

    private async Task SendAsync(List<Delivery> deliveries, bool isDelete)
    {
        for (var tries = 1; ; tries++)
        {
            var batch = deliveries.ConvertAll(static delivery => new BatchEntry(delivery.Message, delivery.ReturnDelay ?? default));
            Failure? callFailure = null;
            try
            {
                using var deadline = context.Deadline(CallDeadline);
                await (isDelete ? route.Queue.DeleteAsync(batch, deadline.Token) : route.Queue.ChangeVisibilityAsync(batch, deadline.Token));
            }
            catch (Exception exception)
            {
                callFailure = Failure.From(exception, Stage.Acknowledge);
            }

            var unconfirmed = 0;
            for (var i = 0; i < batch.Count; i++)
            {
                if (batch[i].Status == EntryStatus.Unconfirmed && tries < MostTries)
                {
                    deliveries[unconfirmed++] = deliveries[i];
                    continue;
                }

                if (batch[i].Status != EntryStatus.Done)
                {
                    Report(batch[i], isDelete, callFailure);
                }

                route.Settle(deliveries[i], isGone: isDelete && batch[i].Status == EntryStatus.Done);
            }

            if (unconfirmed == 0)
            {
                return;
            }

            deliveries.RemoveRange(unconfirmed, deliveries.Count - unconfirmed);
            await Task.Delay(context.Backoff(tries, FirstRetry, CallDeadline), context.Clock);
        }
    }

    private void Report(BatchEntry entry, bool isDelete, Failure? callFailure)
    {
        var reason = entry.Status == EntryStatus.Refused ? Reason.Expired : Reason.Unavailable;
        var failure = callFailure ?? new Failure(FailureKind.Transient, Stage.Acknowledge, reason, entry.Error ?? "The queue's reply left it out.");
        route.Metrics.CountFailure(failure);
        context.Log.AcknowledgementFailed(route.Name, entry.Message.Id, isDelete ? "deleted" : "returned", failure.Detail);
    }
}
