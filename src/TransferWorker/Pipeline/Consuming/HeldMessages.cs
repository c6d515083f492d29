using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Every message a consumer has received and not yet settled: waiting, running, on hold, or being acknowledged.</summary>
/// <param name="settled">Set whenever one leaves.</param>
internal sealed class HeldMessages(Signal settled)
{
    private readonly Lock _lock = new();
    private readonly HashSet<Delivery> _held = [];
    private readonly PendingCount _count = new();

    public int Count => _count.Value;

    public long BodyCharacters { get; private set; }

    public void Add(Delivery delivery)
    {
        lock (_lock)
        {
            _held.Add(delivery);
            BodyCharacters += delivery.Message.Body.Length;
        }

        _count.Increment();
    }

    /// <summary>Lets go of a message.</summary>
    public void Settle(Delivery delivery, bool isGone)
    {
        delivery.Handler.OnSettled(delivery, isGone);
        lock (_lock)
        {
            _held.Remove(delivery);
            BodyCharacters -= delivery.Message.Body.Length;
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

    /// <summary>Marks a message as being renewed, unless it already is, or is on its way back to the queue.</summary>
    public bool TryStartRenewal(Delivery delivery, Task renewal)
    {
        lock (_lock)
        {
            if (delivery.ReturnDelay is not null || !delivery.Renewal.IsCompleted)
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
}
