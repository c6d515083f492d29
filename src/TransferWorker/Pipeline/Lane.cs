namespace TransferWorker.Pipeline;

/// <summary>One route's messages that wait for a worker. Only the <see cref="Dispatcher"/> changes it, under its lock.</summary>
internal sealed class Lane(bool isFifo)
{
    // A group is listed while one of its messages is ready, running or being settled. The rest wait behind that one.
    private readonly Dictionary<string, Queue<Delivery>> _followers = [];

    public Queue<Delivery> Ready { get; } = new();

    public int Running { get; set; }

    /// <summary>Ready messages and followers together.</summary>
    public int Waiting { get; set; }

    /// <summary>A closed lane takes no message: its route is paused, or the process is stopping.</summary>
    public bool IsClosed { get; set; }

    public void Add(Delivery delivery)
    {
        Waiting++;
        if (isFifo && !_followers.TryAdd(GroupOf(delivery), new Queue<Delivery>()))
        {
            _followers[GroupOf(delivery)].Enqueue(delivery);
        }
        else
        {
            Ready.Enqueue(delivery);
        }
    }

    /// <summary>Readies the next of a group whose message is gone from the queue. If it is not gone, gives up the rest.</summary>
    public Delivery[] Advance(Delivery settled, bool isGone)
    {
        var followers = _followers[GroupOf(settled)];
        if (isGone && followers.TryDequeue(out var next))
        {
            Ready.Enqueue(next);
            return [];
        }

        _followers.Remove(GroupOf(settled));
        Waiting -= followers.Count;
        return [.. followers];
    }

    public Delivery[] TakeAll()
    {
        Delivery[] all = [.. Ready, .. _followers.Values.SelectMany(followers => followers)];
        foreach (var followers in _followers.Values)
        {
            followers.Clear();
        }

        while (Ready.TryDequeue(out var ready))
        {
            _followers.Remove(GroupOf(ready));
        }

        Waiting = 0;
        return all;
    }

    private static string GroupOf(Delivery delivery) => delivery.Message.Group ?? "";
}
