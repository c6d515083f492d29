using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Where a route's messages wait for their next try: without a worker, and hidden by the heartbeat.</summary>
/// <remarks>When it is full, a message goes back to its queue if it can spare a receive. If not it stays, and receiving stops.</remarks>
internal sealed class WaitingRoom(DeliveryPolicy policy, Occupancy occupancy, Returns returns, LongWaits longWaits, PipelineContext context)
{
    private static readonly TimeSpan MinTurnCheck = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxTurnCheck = TimeSpan.FromSeconds(10);

    private volatile Failure? _closedBy;

    public event Action<Delivery>? WaitEnded;

    public void WaitFor(Delivery delivery, TimeSpan delay, WaitCause cause) => Admit(delivery, new Wait(cause, delay, Refusal: null));

    /// <summary>The message waits in the line of the host that refused it.</summary>
    public void WaitForTurn(Delivery delivery, Failure refusal)
    {
        var cause = refusal.Reason == Reason.Busy ? WaitCause.BusyHost : WaitCause.Outage;
        Admit(delivery, new Wait(cause, refusal.RetryAfter, refusal));
    }

    /// <summary>Hands back the messages that wait, and all that come later.</summary>
    public void Close(Failure reason)
    {
        _closedBy = reason;
        Array.ForEach(occupancy.Snapshot(), delivery => delivery.Interrupt(reason));
    }

    private void Admit(Delivery delivery, Wait wait)
    {
        if (occupancy.IsFull && returns.TryHandBack(delivery, GetOverflowDelay(wait.Delay)))
        {
            return;
        }

        context.Supervisor.Watch(StayAsync(delivery, wait));
    }

    private TimeSpan GetOverflowDelay(TimeSpan minDelay)
    {
        var delay = policy.GetOverflowDelay(occupancy.LongestStay);
        return delay > minDelay ? delay : minDelay;
    }

    private async Task StayAsync(Delivery delivery, Wait wait)
    {
        var dueAt = context.Now + wait.Delay;
        var stay = occupancy.Enter(delivery, wait.Cause);
        if (_closedBy is { } reason)
        {
            delivery.Interrupt(reason);
        }

        var interrupted = delivery.WatchForInterruption();
        await (wait.Refusal is { } refusal
            ? StandInLineAsync(delivery.History!, refusal, interrupted)
            : context.TryDelayAsync(wait.Delay, interrupted));

        delivery.TryDetach();
        occupancy.Leave(stay);
        if (delivery.Interruption is null)
        {
            WaitEnded?.Invoke(delivery);
        }
        else
        {
            returns.HandBack(delivery, dueAt - context.Now);
        }
    }

    private async Task StandInLineAsync(History history, Failure refusal, CancellationToken interrupted)
    {
        var joinedAt = context.Now;
        var turn = history.Turn = refusal.Line!.Join(hasFailed: history.Attempts + history.Postponements > 0);
        var hasLasted = false;
        while (!turn.HasCome && !interrupted.IsCancellationRequested)
        {
            var checkIn = InsistIfOverdue(history, turn);
            await turn.WaitAsync(checkIn, interrupted);
            if (hasLasted || context.Now - joinedAt < LongWaits.Threshold)
            {
                continue;
            }

            hasLasted = true;
            longWaits.RecordForHost(context.Now - joinedAt, refusal.Detail);
            if (refusal.Reason == Reason.Busy && !turn.IsSourceDown)
            {
                // The host has been well for a while, so another outage gets the whole of RetryFor.
                history.SourceDownSince = null;
            }
        }
    }

    /// <summary>Returns when to look again.</summary>
    private TimeSpan InsistIfOverdue(History history, ITurn turn)
    {
        if (!turn.IsSourceDown)
        {
            return MaxTurnCheck;
        }

        history.SourceDownSince ??= context.Now;
        var timeLeft = history.SourceDownSince.Value + policy.RetryFor - context.Now;
        if (timeLeft > TimeSpan.Zero)
        {
            return TimeSpan.FromTicks(Math.Clamp(timeLeft.Ticks, MinTurnCheck.Ticks, MaxTurnCheck.Ticks));
        }

        turn.Insist();
        return MaxTurnCheck;
    }

    private readonly record struct Wait(WaitCause Cause, TimeSpan Delay, Failure? Refusal);
}
