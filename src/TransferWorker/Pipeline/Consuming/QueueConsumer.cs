using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>One queue at run time: receives its messages, keeps them hidden, and deletes or returns them. It knows no route.</summary>
internal sealed class QueueConsumer
{
    private readonly HeldMessages _held;
    private readonly Receiver _receiver;
    private readonly Heartbeat _heartbeat;
    private readonly Acknowledger _acknowledger;
    private readonly Signal _wakeReceiver = new();
    private readonly TaskCompletionSource _pollsEnded = new(TaskCreationOptions.RunContinuationsAsynchronously);
    private readonly PipelineContext _context;
    private CancellationToken _stopping;

    public QueueConsumer(Subscription subscription, MemoryShare share, RouteMetrics metrics, PipelineContext context)
    {
        var queue = subscription.Queue;
        var policy = subscription.Policy;
        _context = context;
        IsFifo = queue.IsFifo;
        Polls = new PollHealth(metrics, context);
        _held = new HeldMessages(_wakeReceiver);
        _receiver = new Receiver(queue, policy, _held, share, Polls, _wakeReceiver, metrics.Route, context);
        _heartbeat = new Heartbeat(queue, policy.VisibilityTimeout, _held, metrics, context);
        _acknowledger = new Acknowledger(queue, _held, routes: subscription.Choices.Count + 1, metrics, context);
    }

    public bool IsFifo { get; }

    public PollHealth Polls { get; }

    public int HeldCount => _held.Count;

    public bool WasDrained => _receiver.WasDrained;

    /// <summary>Renews and acknowledges. That outlasts receiving, until the last message is settled.</summary>
    public async Task RunAsync(CancellationToken stopped)
    {
        _acknowledger.Start();
        await _heartbeat.RunAsync(stopped);
        _acknowledger.Stop();
    }

    /// <inheritdoc cref="Receiver.RunAsync"/>
    public async Task ReceiveAsync(IDeliveryHandler handler, CancellationToken stopping)
    {
        _stopping = stopping;
        await _receiver.RunAsync(handler, stopping);
        StopWaitingForPolls();
    }

    /// <summary>Lets the returns of a stop go ahead.</summary>
    public void StopWaitingForPolls() => _pollsEnded.TrySetResult();

    public void Delete(Delivery delivery)
    {
        if (delivery is Part part)
        {
            End(part, returnAt: null);
            return;
        }

        _acknowledger.Delete(delivery);
    }

    public void Return(Delivery delivery, TimeSpan delay)
    {
        if (delivery is Part part)
        {
            End(part, _context.Now + delay);
            return;
        }

        // Our own last poll would receive it again, and a stop would then cost it two receives.
        var notBefore = _stopping.IsCancellationRequested ? _pollsEnded.Task : Task.CompletedTask;
        _acknowledger.Return(delivery, delay, notBefore);
    }

    /// <inheritdoc cref="HeldMessages.TryMove"/>
    public bool TryMove(Delivery delivery, Memory<byte> rental)
    {
        if (delivery is not Part part)
        {
            return _held.TryMove(delivery, rental);
        }

        part.Message.MoveTo(rental);
        RemoveReader(part.Whole);
        return true;
    }

    /// <inheritdoc cref="Heartbeat.ExpireIfOverdue"/>
    public void ExpireIfOverdue(Delivery delivery) => _heartbeat.ExpireIfOverdue((delivery as Part)?.Whole ?? delivery);

    /// <summary>A worker is done with a message, which sets the pace of receiving.</summary>
    public void RecordFinished() => _receiver.RecordFinished();

    /// <summary>The handler may take more than it did.</summary>
    public void Wake() => _wakeReceiver.Set();

    public void InterruptAll(Failure reason)
    {
        foreach (var delivery in _held.Find(_ => true).SelectMany(batch => batch))
        {
            delivery.Interrupt(reason);
        }
    }

    public Task WhenAllSettled() => _held.WhenEmpty();

    private void End(Part part, TimeSpan? returnAt)
    {
        var whole = part.Whole;
        var split = whole.Split!;
        part.Message.Release();
        if (!part.IsInBatch)
        {
            RemoveReader(whole);
        }

        if (!split.End(part, returnAt))
        {
            part.Handler.OnSettled(part, isGone: returnAt is null);
        }
        else if (split.ReturnAt is { } dueAt)
        {
            Return(whole, dueAt - _context.Now);
        }
        else
        {
            Delete(whole);
        }
    }

    private void RemoveReader(Delivery whole)
    {
        if (whole.Split!.RemoveReader())
        {
            _held.ReleaseContent(whole);
        }
    }
}
