using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>A message from the moment it is received until the queue has been told what became of it.</summary>
internal class Delivery(QueueMessage message, IDeliveryHandler handler, TimeSpan receivedAt)
{
    /// <summary>SQS hides a delivery for at most 12 hours. The margin covers the time our own calls take.</summary>
    private static readonly TimeSpan MaxHiddenTime = TimeSpan.FromHours(12) - TimeSpan.FromMinutes(2);

    private CancellationTokenSource? _work;
    private volatile Failure? _interruption;

    public QueueMessage Message => message;

    public IDeliveryHandler Handler => handler;

    public TimeSpan ReceivedAt => receivedAt;

    /// <summary>Its neighbours among the <see cref="HeldMessages"/>.</summary>
    public Delivery? PreviousHeld { get; set; }

    /// <inheritdoc cref="PreviousHeld"/>
    public Delivery? NextHeld { get; set; }

    /// <summary>On a shared queue, the route that has it, if it is for only one.</summary>
    public IDeliveryHandler? TakenBy { get; set; }

    /// <summary>On a shared queue, its parts, if it is for several routes.</summary>
    public Split? Split { get; set; }

    public bool IsInBatch { get; set; }

    public Delivery? NextInBatch { get; set; }

    public TimeSpan HiddenUntil { get; set; }

    public TimeSpan MaxHiddenUntil => receivedAt + MaxHiddenTime;

    /// <summary>Whether its work has begun, and has not failed.</summary>
    public bool IsRunning { get; set; }

    /// <summary>Whether its FIFO group waits until it is settled.</summary>
    public bool LeadsGroup { get; set; }

    /// <summary>Null until it has failed, or had to wait.</summary>
    public History? History { get; set; }

    /// <summary>Whether the queue may have given the message to someone else.</summary>
    public bool IsLost { get; set; }

    public bool IsSettled { get; set; }

    /// <summary>How long to hide the message when it is returned. Null while it is ours, or is to be deleted.</summary>
    public TimeSpan? ReturnDelay { get; set; }

    /// <summary>The heartbeat's last call for this message.</summary>
    public Task Renewal { get; set; } = Task.CompletedTask;

    /// <summary>Why the work was, or will be, cut short.</summary>
    public Failure? Interruption => _interruption;

    public void Interrupt(Failure reason)
    {
        _interruption ??= reason;
        Interlocked.Exchange(ref _work, null)?.Cancel();
        foreach (var part in Split?.Parts ?? [])
        {
            part.Interrupt(reason);
        }
    }

    /// <summary>Lets <see cref="Interrupt"/> cancel the work's token. Check <see cref="Interruption"/> after this.</summary>
    public void Attach(CancellationTokenSource work) => Interlocked.Exchange(ref _work, work);

    /// <summary>Returns a token that an interruption cancels, for a message that has no worker.</summary>
    public CancellationToken WatchForInterruption()
    {
        // Not disposed, as an interruption may be about to cancel it.
        var work = new CancellationTokenSource();
        Attach(work);
        if (Interruption is not null)
        {
            work.Cancel();
        }

        return work.Token;
    }

    /// <summary>False if an interruption took the token source, which then cannot serve another message.</summary>
    public bool TryDetach() => Interlocked.Exchange(ref _work, null) is not null;
}
