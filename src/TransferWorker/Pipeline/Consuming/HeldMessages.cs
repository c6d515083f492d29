using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Every message a consumer has received and not yet settled: waiting, running, on hold, or being acknowledged.</summary>
/// <param name="settled">Set whenever one leaves, or frees memory.</param>
internal sealed class HeldMessages(Signal settled)
{
    private readonly Lock _lock = new();
    private readonly HashSet<Delivery> _held = [];
    private readonly PendingCount _count = new();

    public int Count => _count.Value;

    /// <summary>The memory that they hold.</summary>
    public int Bytes { get; private set; }

    public void Add(Delivery delivery)
    {
        lock (_lock)
        {
            _held.Add(delivery);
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
            _held.Remove(delivery);
            Bytes -= delivery.Message.Size;
            delivery.IsSettled = true;
            ReleaseAfterRenewal(delivery);
        }

        _count.Decrement();
        settled.Set();
    }

    public Delivery[] Snapshot()
    {
        lock (_lock)
        {
            return [.. _held];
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
