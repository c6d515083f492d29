using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>One of the fixed pool: runs one message at a time, from any route.</summary>
internal static class Worker
{
    public static async Task RunAsync(Dispatcher dispatcher, PipelineContext context)
    {
        var interruption = new CancellationTokenSource();
        while (await dispatcher.Work.ReadAsync() is var item && item != default)
        {
            if (item.Delivery is not { } delivery)
            {
                await item.Errand!();
                dispatcher.EndErrand();
                continue;
            }

            var startedAt = context.Now;
            delivery.Attach(interruption);
            var span = MessageTraces.Start(delivery.Route.Name, delivery.Message);
            var (completion, failure) = await AttemptAsync(delivery, context, interruption.Token);
            span?.Describe(completion, failure);
            span?.Dispose();
            if (!delivery.Detach())
            {
                interruption = new CancellationTokenSource();
            }

            Finish(delivery, completion, failure, startedAt, context);
        }
    }

    /// <summary>The failure is null only if the action itself returned.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private static async ValueTask<(Completion, Failure?)> AttemptAsync(Delivery delivery, PipelineContext context, CancellationToken cancellationToken)
    {
        for (var tries = 1; ; tries++)
        {
            delivery.Route.Heartbeat.StillHolds(delivery);
            if (delivery.Interruption is { } interruption)
            {
                return (default, interruption);
            }

            try
            {
                return (await delivery.Route.Action.RunAsync(delivery.Message, delivery.Route, cancellationToken), null);
            }
            catch (Exception exception)
            {
                var failure = delivery.Interruption ?? Failure.From(exception, Stage.Message);
                if (!QuickRetry.Suits(failure, tries))
                {
                    return (default, failure);
                }

                await context.SleepAsync(failure.RetryAfter + context.Backoff(tries, QuickRetry.FirstDelay, QuickRetry.LongestDelay), cancellationToken);
            }
        }
    }

    private static void Finish(Delivery delivery, Completion completion, Failure? failure, TimeSpan startedAt, PipelineContext context)
    {
        var route = delivery.Route;
        if (failure is null)
        {
            route.Metrics.CountCompletion(completion, context.Now - startedAt, context.Clock.GetUtcNow() - delivery.Message.Sent);
            if (completion.Outcome != Outcome.Ignored)
            {
                route.Breaker.NoteStored();
            }

            context.Log.Completed(route.Name, delivery.Message.Id, completion.Outcome, completion.Bytes);
            route.Acknowledger.Delete(delivery);
        }
        else
        {
            if (failure.Kind == FailureKind.Outage)
            {
                route.Breaker.Trip(failure, startedAt);
            }

            route.Failures.Apply(delivery, failure);
        }

        route.FreeWorker();
    }
}
