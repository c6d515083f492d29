using Storage.Common;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Long-polls one queue: with one poll while it is idle, and with as many as the workers need while it is not.</summary>
internal sealed class Receiver(
    IMessageQueue queue,
    DeliveryPolicy policy,
    HeldMessages held,
    MemoryShare share,
    PollHealth health,
    Signal wake,
    string name,
    PipelineContext context)
{
    private static readonly TimeSpan ReplyTimeout = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan MaxBackoff = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan MaxWaitForSpace = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan Tick = TimeSpan.FromSeconds(1);

    private readonly Lock _lock = new();
    private readonly Demand _demand = new(context.Options.Workers);
    private readonly ObjectPool<DeliveryInbox> _inboxes = new();
    private readonly TimeSpan _pollWait = context.Options.UntilEmpty ? TimeSpan.FromSeconds(1) : policy.PollWait;
    private readonly int _maxPolls = (context.Options.Workers / 2) + 2;
    private readonly PollThrift? _thrift = policy.BatchAge > TimeSpan.Zero ? new(policy.BatchAge) : null;
    private int _polls;
    private int _pollsAllowed = 1;
    private volatile bool _expectsLargeMessages;
    private volatile bool _lastPollDrained;
    private bool _hasAnnouncedWait;

    /// <summary>With <c>--until-empty</c>, whether nothing was left but messages that failed for good.</summary>
    public bool WasDrained { get; private set; }

    /// <summary>Ends when told to stop or, with <c>--until-empty</c>, when the queue is done. Its last polls have returned by then.</summary>
    public async Task RunAsync(IDeliveryHandler handler, CancellationToken stopping)
    {
        // The tick notices workers and memory that other routes have freed.
        using var tick = wake.CreateTimer(context.Clock);
        tick.Change(Tick, Tick);
        using var onStop = stopping.Register(wake.Set);
        while (true)
        {
            var mustEnd = stopping.IsCancellationRequested || handler.HasGivenUp;
            if (Volatile.Read(ref _polls) == 0)
            {
                health.RecordProgress();
                if (mustEnd || (_lastPollDrained && held.Count == 0))
                {
                    return;
                }

                _lastPollDrained = false;
            }

            var count = mustEnd || _lastPollDrained ? 0 : ReservePoll(handler, tick);
            if (count > 0)
            {
                context.Supervisor.Watch(PollAsync(handler, count, stopping));
            }
            else
            {
                await wake.WaitAsync();
            }
        }
    }

    public void RecordFinished()
    {
        lock (_lock)
        {
            _demand.RecordFinished(context.Now);
        }

        wake.Set();
    }

    /// <summary>Returns how many messages the poll may ask for, or 0 if none is due.</summary>
    private int ReservePoll(IDeliveryHandler handler, ITimer tick)
    {
        lock (_lock)
        {
            if (_polls >= _pollsAllowed)
            {
                return 0;
            }

            var count = CountWanted(handler);
            if (count == 0)
            {
                return 0;
            }

            var pause = _thrift?.PausedUntil - context.Now;
            var wait = pause >= Signal.MinDelay ? pause.Value : handler.ClaimPoll();
            if (wait > TimeSpan.Zero)
            {
                tick.Change(wait < Tick ? wait : Tick, Tick);
                return 0;
            }

            _demand.Requested += count;
            _polls++;
            return count;
        }
    }

    private int CountWanted(IDeliveryHandler handler)
    {
        var heldCount = held.Count - handler.SetAside;
        var fitting = share.CountFitting(held.Bytes);
        return handler.Intake switch
        {
            Intake.Open => _demand.GetBatchSize(handler.Room, heldCount, fitting, context.Now),
            Intake.OneAtATime when _polls == 0 && _demand.CountAllowed(heldCount, fitting) > 0 => 1,
            _ => 0,
        };
    }

    private async Task PollAsync(IDeliveryHandler handler, int count, CancellationToken stopping)
    {
        var inbox = _inboxes.Take() ?? new DeliveryInbox(handler, held, policy.FirstVisibility, queue.IsFifo, context);
        var request = new ReceiveRequest(count, _pollWait, policy.FirstVisibility);
        int? received = null;
        try
        {
            if (_expectsLargeMessages)
            {
                // It does not wait for a message, since the space would lie idle meanwhile.
                request = request with { MaxMessages = await ReserveSpaceAsync(inbox.Draft, count, stopping), Wait = TimeSpan.Zero };
            }

            if (request.MaxMessages > 0)
            {
                received = await ReceiveAsync(handler, request, inbox, stopping);
            }
        }
        finally
        {
            EndPoll(count, request.MaxMessages, received, inbox);
        }
    }

    /// <summary>Finds space for large messages before they are asked for, so that none waits with its time running.</summary>
    /// <returns>How many there is space for.</returns>
    private async Task<int> ReserveSpaceAsync(MessageDraft draft, int count, CancellationToken stopping)
    {
        for (; count > 0; count--)
        {
            if (draft.TryReserve(share.GetSpaceFor(count)))
            {
                return count;
            }
        }

        using var deadline = context.StartDeadline(MaxWaitForSpace);
        using var onStop = stopping.Register(deadline.Cancel);
        try
        {
            await draft.ReserveAsync(share.GetSpaceFor(1), deadline.Token);
            return 1;
        }
        catch (OperationCanceledException)
        {
            return 0;
        }
    }

    /// <returns>How many messages it gave the handler.</returns>
    private async Task<int> ReceiveAsync(IDeliveryHandler handler, ReceiveRequest request, DeliveryInbox inbox, CancellationToken stopping)
    {
        try
        {
            // A poll is never cancelled for a shutdown: the queue would still hide what it was about to deliver.
            using var deadline = context.StartDeadline(_pollWait + ReplyTimeout);
            await queue.ReceiveAsync(request, inbox, deadline.Token);
            _lastPollDrained = false;
            if (context.Options.UntilEmpty && inbox.Count == 0 && request.Wait > TimeSpan.Zero)
            {
                await CheckDrainedAsync(handler, deadline.Token);
            }

            health.RecordSuccess();
        }
        catch (Exception exception)
        {
            _pollsAllowed = 1;
            var received = inbox.Close();
            health.RecordFailure(Failure.From(exception, Stage.Receive), isOnlyPoll: Volatile.Read(ref _polls) == 1);
            await context.TryDelayAsync(context.NextBackoff(health.ConsecutiveFailures, Tick, MaxBackoff), stopping);
            return received;
        }

        return inbox.Close();
    }

    private void EndPoll(int reserved, int requested, int? received, DeliveryInbox inbox)
    {
        lock (_lock)
        {
            if (received > 0)
            {
                share.RecordReceived(received.Value, inbox.LargestSize);
                _thrift?.RecordReply(requested, received.Value, context.Now);
            }

            if (received is not null)
            {
                _expectsLargeMessages = received > 0 && share.HasLargeMessages;
            }

            _demand.Requested -= reserved;
            _pollsAllowed = CountPollsAllowed(requested, received ?? 0);
            health.RecordProgress();
            inbox.Reset();
            _inboxes.Return(inbox);
            _polls--;
        }

        wake.Set();
    }

    private int CountPollsAllowed(int requested, int received)
    {
        if (received == 0 || _thrift is { IsInDebt: true })
        {
            return 1;
        }

        // A message that came alone is no sign of a backlog.
        var cameAlone = received == 1 && requested > 1;
        return cameAlone ? _pollsAllowed : Math.Min(_pollsAllowed + 2, _maxPolls);
    }

    /// <summary>An empty poll does not show the messages that are hidden, so this asks the queue for its count.</summary>
    private async Task CheckDrainedAsync(IDeliveryHandler handler, CancellationToken cancellationToken)
    {
        if (held.Count > 0)
        {
            handler.OnQueueEmpty();
            WasDrained = false;
            return;
        }

        var depth = await queue.CountAsync(cancellationToken);
        var remaining = depth.Total - handler.LeftInQueue;
        if (remaining > 0 && !_hasAnnouncedWait)
        {
            _hasAnnouncedWait = true;
            context.Log.WaitingForHiddenMessages(name, remaining);
        }

        WasDrained = remaining <= 0;
        _lastPollDrained = WasDrained;
    }
}
