using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Keeps every message a route holds invisible, whether it runs or waits.</summary>
/// <remarks>A renewal is due once a third of the timeout has passed, which leaves time to try again.</remarks>
internal sealed class Heartbeat(RouteRunner route, PipelineContext context)
{
    private static readonly Failure HeldTooLong =
        new(FailureKind.Transient, Stage.Heartbeat, Reason.Timeout, "The work outlasted the 12 hours for which SQS can hide a message.");

    private static readonly Failure Expired =
        new(FailureKind.Deferred, Stage.Heartbeat, Reason.Expired, "The message could not be kept invisible, so the queue will deliver it again.");

    private readonly TimeSpan _timeout = route.Policy.VisibilityTimeout;

    public async Task RunAsync(CancellationToken ended)
    {
        while (await context.SleepAsync(_timeout / 6, ended))
        {
            foreach (var batch in route.Held.Snapshot().Where(IsDue).Chunk(IMessageQueue.MaxBatchSize))
            {
                _ = RenewAsync(batch);
            }
        }
    }

    /// <summary>Gives a message up if its time has run out. Returns whether it is still ours.</summary>
    public bool StillHolds(Delivery delivery)
    {
        // FIFO work must have stopped before another receiver can get the message, and we look only once a tick.
        var margin = route.Queue.IsFifo ? _timeout / 4 : TimeSpan.Zero;
        if (context.Now + margin >= delivery.HiddenUntil)
        {
            Lose(delivery);
        }

        return !delivery.IsLost;
    }

    private bool IsDue(Delivery delivery)
    {
        if (!StillHolds(delivery))
        {
            return false;
        }

        if (context.Now + _timeout > delivery.ReceivedAt + Delivery.LongestHold)
        {
            delivery.Interrupt(HeldTooLong);
            return false;
        }

        return delivery.HiddenUntil - context.Now <= _timeout * 2 / 3;
    }

    private async Task RenewAsync(Delivery[] due)
    {
        var renewal = new TaskCompletionSource();
        var deliveries = due.Where(delivery => route.Held.TryStartRenewal(delivery, renewal)).ToArray();
        var batch = Array.ConvertAll(deliveries, delivery => new BatchEntry(delivery.Message, _timeout));
        var askedAt = context.Now;
        try
        {
            using var deadline = context.Deadline(_timeout / 4);
            await (batch.Length > 0 ? route.Queue.ChangeVisibilityAsync(batch, deadline.Token) : Task.CompletedTask);
        }
        catch (Exception exception)
        {
            var failure = Failure.From(exception, Stage.Heartbeat);
            route.Metrics.CountFailure(failure);
            context.Log.RenewalFailed(route.Name, batch.Length, failure.Detail);
        }

        foreach (var (delivery, entry) in deliveries.Zip(batch))
        {
            if (entry.Status == EntryStatus.Done)
            {
                delivery.HiddenUntil = askedAt + _timeout;
            }
            else if (entry.Status == EntryStatus.Refused)
            {
                // Also what a renewal gets when it races our own delete, which is why nothing is logged here.
                Lose(delivery);
            }
        }

        renewal.SetResult();
    }

    private void Lose(Delivery delivery)
    {
        delivery.IsLost = true;

        // Doing work twice is harmless, but in a FIFO group it could land after its successors.
        if (route.Queue.IsFifo || !delivery.WasDispatched)
        {
            delivery.Interrupt(Expired);
        }
    }
}
