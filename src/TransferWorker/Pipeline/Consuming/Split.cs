namespace TransferWorker.Pipeline.Consuming;

/// <summary>One route's part in a message. The route treats it as a message of its own, and the queue never hears of it.</summary>
internal sealed class Part(Delivery whole, IDeliveryHandler route) : Delivery(whole.Message.Borrow(), route, whole.ReceivedAt)
{
    public Delivery Whole => whole;
}

/// <summary>A message that several routes work on. It is deleted once all are done with it, and returned if any of them asks for that.</summary>
internal sealed class Split(Part[] parts)
{
    private readonly Lock _lock = new();
    private int _readers = parts.Length;
    private int _unfinished = parts.Length;

    public Part[] Parts => parts;

    /// <summary>The latest time that a route has asked for. Null while none has returned its part.</summary>
    public TimeSpan? ReturnAt { get; private set; }

    /// <summary>The part that ended last. It is settled with the message, and the others at once.</summary>
    public Part? Last { get; private set; }

    /// <summary>A part has ended, or has its own copy. Returns whether the message's content is now unused.</summary>
    public bool RemoveReader() => Interlocked.Decrement(ref _readers) == 0;

    /// <summary>Returns whether it was the last.</summary>
    public bool End(Part part, TimeSpan? returnAt)
    {
        lock (_lock)
        {
            ReturnAt = ReturnAt is null || returnAt > ReturnAt ? returnAt : ReturnAt;
            Last = --_unfinished == 0 ? part : null;
            return Last is not null;
        }
    }
}
