using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Destinations;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Routing;

/// <summary>Decides what becomes of a message whose work failed.</summary>
/// <remarks>It is given up only if it is permanently bad, or has itself failed <c>MaxAttempts</c> times. Otherwise it waits.</remarks>
internal sealed class FailurePolicy(
    DeliveryPolicy policy, Backlog backlog, DestinationHealth destination, DeadEnd deadEnd, RouteMetrics metrics, PipelineContext context)
{
    public void Apply(Delivery delivery, Failure failure, TimeSpan startedAt)
    {
        if (failure.Reason == Reason.Shutdown)
        {
            backlog.Returns.HandBack(delivery, TimeSpan.Zero);
            return;
        }

        if (failure.Line is not null)
        {
            WaitForTurn(delivery, failure);
            return;
        }

        metrics.CountFailure(failure);
        if (failure.Kind == FailureKind.Permanent && !delivery.IsLost)
        {
            GiveUp(delivery, failure);
        }
        else if (failure.Kind == FailureKind.Outage)
        {
            context.Supervisor.Watch(JudgeOutageAsync(delivery, failure, startedAt));
        }
        else if (failure.MayBeOfDestination)
        {
            context.Supervisor.Watch(JudgeSharedServiceAsync(delivery, failure, startedAt));
        }
        else
        {
            PostponeOrSpend(delivery, failure);
        }
    }

    private async Task JudgeSharedServiceAsync(Delivery delivery, Failure failure, TimeSpan startedAt)
    {
        var outage = failure with { Kind = FailureKind.Outage };
        if (!await destination.IsDownTooAsync(outage, startedAt))
        {
            PostponeOrSpend(delivery, failure);
            return;
        }

        backlog.GetHistory(delivery).SourceDownSince = null;
        Postpone(delivery, outage);
    }

    private void PostponeOrSpend(Delivery delivery, Failure failure)
    {
        if (IsExcused(failure, backlog.GetHistory(delivery)))
        {
            Postpone(delivery, failure);
        }
        else
        {
            SpendAttempt(delivery, failure);
        }
    }

    private void WaitForTurn(Delivery delivery, Failure refusal)
    {
        // The failures that closed a host have been counted already.
        if (refusal.Reason == Reason.Busy)
        {
            metrics.CountFailure(refusal);
        }

        delivery.History = backlog.GetHistory(delivery);
        backlog.Room.WaitForTurn(delivery, refusal);
    }

    private bool IsExcused(Failure failure, History history)
    {
        if (!failure.IsSourceDown)
        {
            return failure.Kind == FailureKind.Deferred;
        }

        history.SourceDownSince ??= context.Now;
        return context.Now - history.SourceDownSince < policy.RetryFor;
    }

    private async Task JudgeOutageAsync(Delivery delivery, Failure failure, TimeSpan startedAt)
    {
        if (await destination.BlamesMessageAsync(backlog.GetHistory(delivery), failure, startedAt))
        {
            SpendAttempt(delivery, failure);
        }
        else
        {
            Postpone(delivery, failure);
        }
    }

    private void Postpone(Delivery delivery, Failure failure)
    {
        var history = delivery.History!;
        if (delivery.Interruption is null)
        {
            backlog.Patience.RecordOutage(failure);
        }

        var excused = failure with { Detail = $"{failure.Detail} This spends no attempt." };
        Retry(delivery, excused, history.Attempts + 1, destination.GetPostponement(history, failure), WaitCause.Outage);
    }

    private void SpendAttempt(Delivery delivery, Failure failure)
    {
        var attempts = ++delivery.History!.Attempts;
        if (attempts >= policy.MaxAttempts && !delivery.IsLost)
        {
            GiveUp(delivery, failure);
            return;
        }

        Retry(delivery, failure, attempts, context.NextBackoff(attempts, policy.RetryDelay, policy.MaxRetryDelay), WaitCause.Retry);
    }

    private void Retry(Delivery delivery, Failure failure, int attempt, TimeSpan backoff, WaitCause cause)
    {
        var delay = failure.RetryAfter + backoff;
        metrics.Count(Outcome.Retried);
        context.Log.WillRetry(metrics.Route, delivery.Message.Id, failure.Label, attempt, Math.Ceiling(delay.TotalSeconds), failure.Detail);
        backlog.Room.WaitFor(delivery, delay, cause);
    }

    private void GiveUp(Delivery delivery, Failure failure)
    {
        backlog.RecordEnded(delivery);
        deadEnd.GiveUp(delivery, failure);
    }
}
