using System.Diagnostics;
using System.Runtime.CompilerServices;
using Storage.Common;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Stages;
using TransferWorker.Pipeline.Workers;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Routing;

/// <summary>Runs a route's messages through its stages, with quick retries, and has each one deleted or failed.</summary>
internal sealed class DeliveryProcessor(
    MessageFlow flow, QueueConsumer consumer, Breaker breaker, FailurePolicy failures, RouteMetrics metrics, PipelineContext context)
    : IDeliveryProcessor
{
    private readonly ObjectPool<Receipt> _receipts = new();

    /// <summary>The messages that have left their worker, and wait for a sink to release its holds.</summary>
    public PendingCount OnHold { get; } = new();

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask ProcessAsync(Delivery delivery, Worker worker)
    {
        var receipt = _receipts.Take() ?? new Receipt(metrics.CountObjects) { Objects = flow.HasAfterSteps ? [] : null };
        var run = new Run(delivery, receipt, context.Now, MessageTraces.Start(metrics.Route, delivery.Message));
        var failure = await AttemptAsync(delivery, receipt, worker.Attach(delivery));
        worker.Detach(delivery);
        if (receipt.HasHolds)
        {
            context.Supervisor.Watch(FinishLaterAsync(run, failure));
        }
        else
        {
            Conclude(run, failure);
        }
    }

    public void OnWorkerFreed() => consumer.RecordFinished();

    /// <summary>Returns null if the stages ran to their end, or as far as they can until the receipt's holds are released.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Failure?> AttemptAsync(Delivery delivery, Receipt receipt, CancellationToken cancellationToken)
    {
        for (var tries = 1; ; tries++)
        {
            consumer.ExpireIfOverdue(delivery);
            if (delivery.Interruption is { } interruption)
            {
                return interruption;
            }

            try
            {
                await flow.WriteAsync(delivery.Message, receipt, cancellationToken);
                if (!receipt.HasHolds)
                {
                    await flow.FinishAsync(receipt, cancellationToken);
                }

                return null;
            }
            catch (Exception exception)
            {
                var failure = Explain(exception, delivery);
                if (receipt.HasHolds || !QuickRetry.IsAllowed(failure, tries))
                {
                    return failure;
                }

                receipt.Clear();
                var backoff = context.NextBackoff(tries, QuickRetry.FirstDelay, QuickRetry.MaxDelay);
                await context.TryDelayAsync(failure.RetryAfter + backoff, cancellationToken);
            }
        }
    }

    /// <summary>Also a message that has failed waits for its holds, so that no write of it lands after it is returned.</summary>
    private async Task FinishLaterAsync(Run run, Failure? failure)
    {
        OnHold.Increment();
        try
        {
            if (failure is not null)
            {
                run.Receipt.AddFailure(failure);
            }

            Conclude(run, await WaitAndFinishAsync(run.Delivery, run.Receipt));
        }
        finally
        {
            OnHold.Decrement();
        }
    }

    private async Task<Failure?> WaitAndFinishAsync(Delivery delivery, Receipt receipt)
    {
        // Not disposed, as an interruption may be about to cancel it.
        var work = new CancellationTokenSource();
        delivery.Attach(work);
        if (delivery.Interruption is not null)
        {
            work.Cancel();
        }

        try
        {
            await flow.FinishAsync(receipt, work.Token);
            return null;
        }
        catch (Exception exception)
        {
            return Explain(exception, delivery);
        }
    }

    private static Failure Explain(Exception exception, Delivery delivery) => delivery.Interruption ?? Failure.From(exception, Stage.Message);

    private void Conclude(Run run, Failure? failure)
    {
        var total = run.Receipt.Total;
        run.Receipt.Clear();
        _receipts.Return(run.Receipt);
        MessageTraces.End(run.Span, total, failure);
        if (failure is null)
        {
            Succeed(run, total);
            return;
        }

        if (failure.Kind == FailureKind.Outage)
        {
            breaker.Trip(failure, run.StartedAt);
        }

        failures.Apply(run.Delivery, failure);
    }

    private void Succeed(Run run, Completion total)
    {
        var message = run.Delivery.Message;
        metrics.CountCompletion(total.Outcome, context.Now - run.StartedAt, context.Clock.GetUtcNow() - message.Sent);
        if (total.Outcome != Outcome.Ignored)
        {
            breaker.RecordStored();
        }

        context.Log.Completed(metrics.Route, message.Id, total.Outcome, total.Bytes);
        consumer.Delete(run.Delivery);
    }

    private readonly record struct Run(Delivery Delivery, Receipt Receipt, TimeSpan StartedAt, Activity? Span);
}
