using System.Runtime.InteropServices;
using Storage.Common;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Deletes messages, or returns them, in batches. Batches overlap, so the queue's latency caps nothing.</summary>
internal sealed class Acknowledger(IMessageQueue queue, HeldMessages held, int routes, RouteMetrics metrics, PipelineContext context)
{
    private const int MaxTries = 4;

    // A call costs money, and more garbage than a message does, so a delete waits this long for a batch to fill.
    private static readonly TimeSpan MaxDeleteWait = TimeSpan.FromMilliseconds(250);
    private static readonly TimeSpan MaxReturnWait = TimeSpan.FromMilliseconds(25);
    private static readonly TimeSpan CallTimeout = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan FirstRetryDelay = TimeSpan.FromMilliseconds(250);

    // In a FIFO queue the group's next message waits for this one's delete.
    private readonly DeliveryBatcher _deletes = new(queue.IsFifo ? TimeSpan.Zero : MaxDeleteWait, routes, context);
    private readonly DeliveryBatcher _returns = new(MaxReturnWait, routes, context);
    private readonly ObjectPool<List<BatchEntry>> _batches = new();

    public void Start()
    {
        context.Supervisor.Watch(_deletes.RunAsync(batch => SendAsync(batch, isDelete: true)));
        context.Supervisor.Watch(_returns.RunAsync(batch => SendAsync(batch, isDelete: false)));
    }

    public void Stop()
    {
        _deletes.Complete();
        _returns.Complete();
    }

    public void Delete(Delivery delivery)
    {
        held.ReleaseContent(delivery);
        Enqueue(_deletes, delivery);
    }

    public void Return(Delivery delivery, TimeSpan delay, Task notBefore) => context.Supervisor.Watch(ReturnAsync(delivery, delay, notBefore));

    private async Task ReturnAsync(Delivery delivery, TimeSpan delay, Task notBefore)
    {
        held.ReleaseContent(delivery);
        await notBefore;
        var maxTicks = Math.Max(0, (delivery.MaxHiddenUntil - context.Now).Ticks);
        await held.StopRenewalsAsync(delivery, TimeSpan.FromTicks(Math.Clamp(delay.Ticks, 0, maxTicks)));
        if (delivery.IsLost)
        {
            held.Settle(delivery, isGone: false);
            return;
        }

        Enqueue(_returns, delivery);
    }

    private void Enqueue(DeliveryBatcher batcher, Delivery delivery)
    {
        // After the stop, the queue redelivers.
        if (!batcher.TryAdd(delivery))
        {
            held.Settle(delivery, isGone: false);
        }
    }

    private async Task SendAsync(List<Delivery> deliveries, bool isDelete)
    {
        for (var tries = 1; ; tries++)
        {
            var batch = Describe(deliveries);
            Failure? callFailure = null;
            try
            {
                using var deadline = context.StartDeadline(CallTimeout);
                await (isDelete ? queue.DeleteAsync(batch, deadline.Token) : queue.ChangeVisibilityAsync(batch, deadline.Token));
            }
            catch (Exception exception)
            {
                callFailure = Failure.From(exception, Stage.Acknowledge);
            }

            List<Delivery>? unconfirmed = null;
            for (var i = 0; i < batch.Count; i++)
            {
                if (batch[i].Status == EntryStatus.Unconfirmed && tries < MaxTries)
                {
                    unconfirmed ??= [];
                    unconfirmed.Add(deliveries[i]);
                }
                else
                {
                    Settle(deliveries[i], batch[i], isDelete, callFailure);
                }
            }

            if (callFailure is null)
            {
                _batches.Return(batch);
            }

            if (unconfirmed is null)
            {
                return;
            }

            deliveries = unconfirmed;
            await Task.Delay(context.NextBackoff(tries, FirstRetryDelay, CallTimeout), context.Clock);
        }
    }

    private List<BatchEntry> Describe(List<Delivery> deliveries)
    {
        var batch = _batches.Take() ?? new List<BatchEntry>(IMessageQueue.MaxBatchSize);
        CollectionsMarshal.SetCount(batch, deliveries.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            // A place that the last call did not use is empty.
            batch[i] ??= new BatchEntry(deliveries[i].Message);
            batch[i].Reset(deliveries[i].Message, deliveries[i].ReturnDelay ?? default);
        }

        return batch;
    }

    private void Settle(Delivery delivery, BatchEntry entry, bool isDelete, Failure? callFailure)
    {
        if (entry.Status == EntryStatus.Done)
        {
            held.Settle(delivery, isGone: isDelete);
            return;
        }

        var reason = entry.Status == EntryStatus.Refused ? Reason.Expired : Reason.Unavailable;
        var failure = callFailure ?? new Failure(
            FailureKind.Transient, Stage.Acknowledge, reason, entry.Error ?? "The queue's reply left it out.");
        metrics.CountFailure(failure);
        context.Log.AcknowledgementFailed(metrics.Route, entry.Message.Id, isDelete ? "deleted" : "returned", failure.Detail);
        held.Settle(delivery, isGone: false);
    }
}
