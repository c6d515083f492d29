using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Keeps every held message invisible, whether it runs or waits.</summary>
/// <remarks>A renewal is due once a third of the timeout has passed, which leaves time to try again.</remarks>
internal sealed class Heartbeat(IMessageQueue queue, TimeSpan timeout, HeldMessages held, RouteMetrics metrics, PipelineContext context)
{
    private static readonly Failure HeldTooLong =
        new(FailureKind.Transient, Stage.Heartbeat, Reason.Timeout, "The work outlasted the 12 hours for which SQS can hide a message.");

    private static readonly Failure Expired =
        new(FailureKind.Deferred, Stage.Heartbeat, Reason.Expired, "The message could not be kept invisible, so the queue will deliver it again.");

    private TimeSpan _lastBeatAt;

    /// <summary>Whether the whole process has stood still, as opposed to its queue being out of reach.</summary>
    private bool WasFrozen => context.Now - _lastBeatAt > timeout / 2;

    public async Task RunAsync(CancellationToken stopped)
    {
        var renewals = new Renewals(RenewAsync, context);
        _lastBeatAt = context.Now;
        while (await context.TryDelayAsync(timeout / 6, stopped))
        {
            if (held.Count > 0)
            {
                Beat(renewals);
            }

            _lastBeatAt = context.Now;
        }
    }

    /// <summary>Gives a message up if its invisibility has run out.</summary>
    public void ExpireIfOverdue(Delivery delivery)
    {
        // FIFO work must have stopped before another receiver can get the message, and we look only once a beat.
        var margin = queue.IsFifo ? timeout / 4 : TimeSpan.Zero;
        if (context.Now + margin >= delivery.HiddenUntil)
        {
            MarkLost(delivery);
        }
    }

    private void Beat(Renewals renewals)
    {
        var dueBy = context.Now + (timeout * 2 / 3);
        var lastRenewalBy = context.Now + timeout;
        var due = held.Find(delivery => delivery.HiddenUntil <= dueBy || delivery.MaxHiddenUntil < lastRenewalBy);
        foreach (var delivery in due.SelectMany(batch => batch))
        {
            ExpireIfOverdue(delivery);
            if (!delivery.IsLost && delivery.MaxHiddenUntil < lastRenewalBy)
            {
                delivery.Interrupt(HeldTooLong);
            }
        }

        renewals.Start(due);
    }

    private bool NeedsRenewal(Delivery delivery) =>
        !delivery.IsLost && context.Now + timeout <= delivery.MaxHiddenUntil && delivery.HiddenUntil - context.Now <= timeout * 2 / 3;

    private async Task RenewAsync(Delivery[] due)
    {
        var renewal = new TaskCompletionSource();
        try
        {
            var deliveries = Array.FindAll(due, delivery => NeedsRenewal(delivery) && held.TryStartRenewal(delivery, renewal.Task));
            if (deliveries.Length > 0)
            {
                await ExtendAsync(deliveries);
            }
        }
        finally
        {
            renewal.SetResult();
        }
    }

    private async Task ExtendAsync(Delivery[] deliveries)
    {
        var batch = Array.ConvertAll(deliveries, delivery => new BatchEntry(delivery.Message, timeout));
        var askedAt = context.Now;
        try
        {
            using var deadline = context.StartDeadline(timeout / 4);
            await queue.ChangeVisibilityAsync(batch, deadline.Token);
        }
        catch (Exception exception)
        {
            var failure = Failure.From(exception, Stage.Heartbeat);
            metrics.CountFailure(failure);
            context.Log.RenewalFailed(metrics.Route, batch.Length, failure.Detail);
        }

        foreach (var (delivery, entry) in deliveries.Zip(batch))
        {
            if (entry.Status == EntryStatus.Done)
            {
                delivery.HiddenUntil = askedAt + timeout;
            }
            else if (entry.Status == EntryStatus.Refused)
            {
                // Also what a renewal gets when it races our own delete, which is why nothing is logged here.
                MarkLost(delivery);
            }
        }
    }

    private void MarkLost(Delivery delivery)
    {
        delivery.IsLost = true;
        if (delivery.Split is { } split)
        {
            Array.ForEach(split.Parts, MarkLost);
            return;
        }

        // While only the queue is out of reach, long work may as well end. But in a FIFO group it could land after its
        // successors, and after a freeze it may write what it read long ago.
        if (queue.IsFifo || !delivery.IsRunning || WasFrozen)
        {
            delivery.Interrupt(Expired);
        }
    }
}
