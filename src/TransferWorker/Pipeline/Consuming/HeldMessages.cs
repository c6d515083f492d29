using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Every message a consumer has received and not yet settled: waiting, running, on hold, or being acknowledged.</summary>
/// <param name="settled">Set whenever one leaves, or frees memory.</param>
internal sealed class HeldMessages(Signal settled)
{
    private readonly Lock _lock = new();
    private readonly PendingCount _count = new();

    // They are linked through each other, as a set of tens of thousands would be a large object.
    private Delivery? _first;
    private Delivery? _last;

    public int Count => _count.Value;

    /// <summary>The memory that they hold.</summary>
    public int Bytes { get; private set; }

    public void Add(Delivery delivery)
    {
        lock (_lock)
        {
            delivery.PreviousHeld = _last;
            _last?.NextHeld = delivery;
            _first ??= delivery;
            _last = delivery;
            Bytes += delivery.Message.Size;
        }

        _count.Increment();
    }

    /// <summary>Frees the body of a message whose work is over, so that the next can be received while this one is acknowledged.</summary>
    public void ReleaseContent(Delivery delivery)
    {
        lock (_lock)
        {
            Bytes -= delivery.Message.Size;
            delivery.Message.ReleaseContent();
            Bytes += delivery.Message.Size;
        }

        settled.Set();
    }

    /// <summary>Lets go of a message.</summary>
    public void Settle(Delivery delivery, bool isGone)
    {
        delivery.Handler.OnSettled(delivery, isGone);
        lock (_lock)
        {
            Unlink(delivery);
            Bytes -= delivery.Message.Size;
            delivery.IsSettled = true;
            ReleaseAfterRenewal(delivery);
        }

        _count.Decrement();
        settled.Set();
    }

    /// <summary>Moves a message's fields to other memory, unless a renewal is reading them.</summary>
    public bool TryMove(Delivery delivery, Memory<byte> rental)
    {
        lock (_lock)
        {
            if (!delivery.Renewal.IsCompleted)
            {
                return false;
            }

            Bytes -= delivery.Message.Size;
            delivery.Message.MoveTo(rental);
            return true;
        }
    }

    /// <summary>Those that match, oldest first, in groups that each fit one call to the queue.</summary>
    public List<Delivery[]> Find(Func<Delivery, bool> isWanted)
    {
        lock (_lock)
        {
            return [.. Enumerate().Where(isWanted).Chunk(IMessageQueue.MaxBatchSize)];
        }
    }

    public Task WhenEmpty() => _count.WaitForZeroAsync();

    /// <summary>Marks a message as being renewed, unless it already is, or is gone or on its way back to the queue.</summary>
    public bool TryStartRenewal(Delivery delivery, Task renewal)
    {
        lock (_lock)
        {
            if (delivery.IsSettled || delivery.ReturnDelay is not null || !delivery.Renewal.IsCompleted)
            {
                return false;
            }

            delivery.Renewal = renewal;
            return true;
        }
    }

    /// <summary>Ends a message's renewals. Await the result before returning it, or a late renewal could hide it again.</summary>
    public Task StopRenewalsAsync(Delivery delivery, TimeSpan returnDelay)
    {
        lock (_lock)
        {
            delivery.ReturnDelay = returnDelay;
            return delivery.Renewal;
        }
    }

    private IEnumerable<Delivery> Enumerate()
    {
        for (var delivery = _first; delivery is not null; delivery = delivery.NextHeld)
        {
            yield return delivery;
        }
    }

    private void Unlink(Delivery delivery)
    {
        var (previous, next) = (delivery.PreviousHeld, delivery.NextHeld);
        previous?.NextHeld = next;
        next?.PreviousHeld = previous;
        _first = _first == delivery ? next : _first;
        _last = _last == delivery ? previous : _last;
        delivery.PreviousHeld = null;
        delivery.NextHeld = null;
    }

    // A renewal that has started still needs the receipt.
    private static void ReleaseAfterRenewal(Delivery delivery)
    {
        if (delivery.Renewal.IsCompleted)
        {
            delivery.Message.Release();
            return;
        }

        delivery.Renewal.ContinueWith(
            static (_, message) => ((QueueMessage)message!).Release(),
            delivery.Message,
            CancellationToken.None,
            TaskContinuationOptions.ExecuteSynchronously,
            TaskScheduler.Default);
    }
}
