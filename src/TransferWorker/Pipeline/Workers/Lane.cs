using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Workers;

/// <summary>One route's messages that wait for a worker. Only the <see cref="Dispatcher"/> changes it, under its lock.</summary>
internal sealed class Lane(IDeliveryProcessor processor, bool isFifo)
{
    private readonly Queue<Delivery> _ready = new();

    // A group is listed while one of its messages is ready, running or being settled. The rest wait behind that one.
    private readonly Dictionary<string, Queue<Delivery>> _followers = [];

    public IDeliveryProcessor Processor => processor;

    public int Ready => _ready.Count;

    public int Running { get; set; }

    /// <summary>Ready messages and followers together.</summary>
    public int Waiting { get; private set; }

    /// <summary>A closed lane takes no message: its route is paused, or the process is stopping.</summary>
    public bool IsClosed { get; set; }

    public void Add(Delivery delivery)
    {
        Waiting++;
        if (!isFifo)
        {
            _ready.Enqueue(delivery);
        }
        else if (_followers.TryGetValue(GroupOf(delivery), out var followers))
        {
            followers.Enqueue(delivery);
        }
        else
        {
            _followers.Add(GroupOf(delivery), new Queue<Delivery>());
            _ready.Enqueue(delivery);
        }
    }

    public Delivery TakeNext()
    {
        Waiting--;
        return _ready.Dequeue();
    }

    /// <summary>Readies the next of a group whose message is gone from the queue. If it is not gone, removes and returns the rest.</summary>
    public Delivery[] AdvanceGroup(Delivery settled, bool isGone)
    {
        var followers = _followers[GroupOf(settled)];
        if (isGone && followers.TryDequeue(out var next))
        {
            _ready.Enqueue(next);
            return [];
        }

        _followers.Remove(GroupOf(settled));
        Waiting -= followers.Count;
        return [.. followers];
    }

    public Delivery[] TakeAll()
    {
        Delivery[] all = [.. _ready, .. _followers.Values.SelectMany(followers => followers)];
        foreach (var followers in _followers.Values)
        {
            followers.Clear();
        }

        while (_ready.TryDequeue(out var ready))
        {
            _followers.Remove(GroupOf(ready));
        }

        Waiting = 0;
        return all;
    }

    private static string GroupOf(Delivery delivery) => delivery.Message.Group ?? "";
}
