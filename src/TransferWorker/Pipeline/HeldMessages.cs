namespace TransferWorker.Pipeline;

/// <summary>Every message a route has received and not yet settled: waiting, running, or being acknowledged.</summary>
internal sealed class HeldMessages
{
    private readonly Lock _lock = new();
    private readonly HashSet<Delivery> _held = [];
    private TaskCompletionSource? _emptied;

    public int Count { get; private set; }

    public long BodyCharacters { get; private set; }

    public void Add(Delivery delivery)
    {
        lock (_lock)
        {
            _held.Add(delivery);
            (Count, BodyCharacters) = (_held.Count, BodyCharacters + delivery.Message.Body.Length);
        }
    }

    public void Remove(Delivery delivery)
    {
        lock (_lock)
        {
            _held.Remove(delivery);
            (Count, BodyCharacters) = (_held.Count, BodyCharacters - delivery.Message.Body.Length);
            if (Count == 0)
            {
                _emptied?.TrySetResult();
            }
        }
    }

    public Delivery[] Snapshot()
    {
        lock (_lock)
        {
            return [.. _held];
        }
    }

    public Task WhenEmpty()
    {
        lock (_lock)
        {
            return Count == 0 ? Task.CompletedTask : (_emptied = new TaskCompletionSource()).Task;
        }
    }

    /// <summary>Marks a message as being renewed, unless it already is, or is on its way back to the queue.</summary>
    public bool TryStartRenewal(Delivery delivery, TaskCompletionSource renewal)
    {
        lock (_lock)
        {
            var canStart = delivery.ReturnDelay is null && delivery.Renewal is null or { Task.IsCompleted: true };
            delivery.Renewal = canStart ? renewal : delivery.Renewal;
            return canStart;
        }
    }

    /// <summary>Ends a message's renewals. Await the result before returning it, or a late renewal could hide it again.</summary>
    public Task StopRenewals(Delivery delivery, TimeSpan returnDelay)
    {
        lock (_lock)
        {
            delivery.ReturnDelay = returnDelay;
            return delivery.Renewal?.Task ?? Task.CompletedTask;
        }
    }
}
