using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Workers;

/// <summary>One route's messages that wait for a worker. Only the <see cref="Dispatcher"/> changes them, under its lock.</summary>
internal sealed class Lane(IDeliveryProcessor processor, bool isFifo)
{
    private readonly Queue<Delivery> _new = new();
    private readonly Queue<Delivery> _resumed = new();

    // A group is listed from when one of its messages is ready until that one is settled. The rest wait behind it.
    private readonly Dictionary<string, Queue<Delivery>> _followers = [];

    public IDeliveryProcessor Processor => processor;

    public int Ready => _new.Count + _resumed.Count;

    public int Running { get; set; }

    /// <summary>The memory that the ready messages hold.</summary>
    public int ReadyBytes { get; private set; }

    public bool IsFifo => isFifo;

    /// <summary>How many of its messages have ever been given a worker.</summary>
    public long Started { get; private set; }

    /// <summary>Ready messages and followers together.</summary>
    public int Waiting { get; private set; }

    /// <summary>Whether a message would start if there were a worker for it.</summary>
    public bool WantsWorker => Ready > 0 && Running < processor.MaxRunning;

    /// <summary>Messages that have waited come first, but for a trial one that has not failed is the better test.</summary>
    public bool PrefersNew { get; set; }

    public void Add(Delivery delivery)
    {
        Waiting++;
        if (!isFifo)
        {
            MakeReady(_new, delivery);
        }
        else if (_followers.TryGetValue(GroupOf(delivery), out var followers))
        {
            followers.Enqueue(delivery);
        }
        else
        {
            _followers.Add(GroupOf(delivery), new Queue<Delivery>());
            Lead(delivery);
        }
    }

    public void Resume(Delivery delivery)
    {
        Waiting++;
        MakeReady(_resumed, delivery);
        if (processor.MaxRunning == 0)
        {
            delivery.History?.DropTurn();
        }
    }

    /// <summary>A turn keeps a read from the other routes of its host, so a lane that can start nothing must hold none.</summary>
    public void DropTurnsIfPaused()
    {
        if (processor.MaxRunning > 0)
        {
            return;
        }

        foreach (var delivery in _resumed)
        {
            delivery.History?.DropTurn();
        }
    }

    public Delivery TakeNext()
    {
        Waiting--;
        Started++;
        var takesNew = _resumed.Count == 0 || (PrefersNew && _new.Count > 0);
        var next = takesNew ? _new.Dequeue() : _resumed.Dequeue();
        ReadyBytes -= next.Message.Size;
        return next;
    }

    /// <summary>Readies the next of a group whose message is gone from the queue. If it is not gone, removes and returns the rest.</summary>
    public Delivery[] AdvanceGroup(Delivery settled, bool isGone)
    {
        var followers = _followers[GroupOf(settled)];
        List<Delivery>? givenUp = null;
        while (followers.TryDequeue(out var next))
        {
            // The queue may have delivered the same message again already. The group then starts over from there.
            if (isGone || next.Message.Id == settled.Message.Id)
            {
                Lead(next);
                return givenUp?.ToArray() ?? [];
            }

            Waiting--;
            givenUp ??= [];
            givenUp.Add(next);
        }

        _followers.Remove(GroupOf(settled));
        return givenUp?.ToArray() ?? [];
    }

    public Delivery[] TakeReady(Predicate<Delivery> isWanted)
    {
        Delivery[] taken = [.. Take(_resumed, isWanted), .. Take(_new, isWanted)];
        Waiting -= taken.Length;
        ReadyBytes -= taken.Sum(delivery => delivery.Message.Size);
        return taken;
    }

    public Delivery[] TakeAll()
    {
        Delivery[] all = [.. TakeReady(_ => true), .. _followers.Values.SelectMany(followers => Take(followers, _ => true))];
        Waiting = 0;
        return all;
    }

    private static string GroupOf(Delivery delivery) => delivery.Message.Group ?? "";

    private static List<Delivery> Take(Queue<Delivery> queue, Predicate<Delivery> isWanted)
    {
        List<Delivery> taken = [];
        for (var left = queue.Count; left > 0; left--)
        {
            var delivery = queue.Dequeue();
            if (isWanted(delivery))
            {
                taken.Add(delivery);
            }
            else
            {
                queue.Enqueue(delivery);
            }
        }

        return taken;
    }

    private void Lead(Delivery delivery)
    {
        delivery.LeadsGroup = true;
        MakeReady(_new, delivery);
    }

    private void MakeReady(Queue<Delivery> queue, Delivery delivery)
    {
        ReadyBytes += delivery.Message.Size;
        queue.Enqueue(delivery);
    }
}
