using System.Threading.Channels;

namespace TransferWorker.Pipeline;

/// <summary>A message to run, or a share in another worker's message.</summary>
internal readonly record struct WorkItem(Delivery? Delivery = null, Func<Task>? Errand = null);

/// <summary>Shares the workers between routes. A message enters the work channel only when a worker is free for it.</summary>
/// <remarks>
/// A quarter of the workers is kept, in equal parts, for the routes, so that a route whose work hangs cannot stop the
/// others. The rest go to whichever route has the fewest running.
/// </remarks>
internal sealed class Dispatcher
{
    private readonly Lock _lock = new();
    private readonly Channel<WorkItem> _work;
    private readonly List<Lane> _lanes = [];
    private readonly int _workers;
    private readonly int _keptPerRoute;
    private int _sharedFree;
    private int _lent;
    private bool _isStopped;

    public Dispatcher(int workers, int routes)
    {
        _workers = workers;
        _work = Channel.CreateBounded<WorkItem>(2 * workers);
        _keptPerRoute = Math.Max(1, workers / (4 * Math.Max(routes, 1)));
        _sharedFree = workers - (_keptPerRoute * routes);
        ArgumentOutOfRangeException.ThrowIfNegative(_sharedFree, nameof(workers));
    }

    /// <summary>An empty item tells one worker to end. Waiting on the channel's completion instead would wake every worker for each message.</summary>
    public ChannelReader<WorkItem> Work => _work.Reader;

    public bool IsWorkerWanted
    {
        get
        {
            lock (_lock)
            {
                return _lanes.Exists(static lane => lane.Ready.Count > 0);
            }
        }
    }

    public Lane AddLane(bool isFifo)
    {
        _lanes.Add(new Lane(isFifo));
        return _lanes[^1];
    }

    /// <summary>How many more messages of a lane could start now, or once an errand ends. Negative while some wait for a worker.</summary>
    public int RoomIn(Lane lane)
    {
        lock (_lock)
        {
            return Math.Max(0, _keptPerRoute - lane.Running) + _sharedFree + _lent - lane.Ready.Count;
        }
    }

    /// <summary>Takes all of one receive or none of it, so that a FIFO group never starts in its middle.</summary>
    public bool TryAdd(Lane lane, Delivery[] deliveries)
    {
        lock (_lock)
        {
            if (lane.IsClosed)
            {
                return false;
            }

            foreach (var delivery in deliveries)
            {
                lane.Add(delivery);
            }

            StartWhatFits();
            return true;
        }
    }

    public void FreeWorker(Lane lane)
    {
        lock (_lock)
        {
            _sharedFree += lane.Running-- > _keptPerRoute ? 1 : 0;
            StartWhatFits();
        }
    }

    /// <summary>Only shared workers are lent, so every route keeps its own for messages.</summary>
    public bool TryLend(Func<Task> errand)
    {
        lock (_lock)
        {
            if (_sharedFree == 0 || _isStopped)
            {
                return false;
            }

            (_sharedFree, _lent) = (_sharedFree - 1, _lent + 1);
            return _work.Writer.TryWrite(new WorkItem(Errand: errand));
        }
    }

    public void EndErrand()
    {
        lock (_lock)
        {
            (_sharedFree, _lent) = (_sharedFree + 1, _lent - 1);
            StartWhatFits();
        }
    }

    /// <inheritdoc cref="Lane.Advance"/>
    public Delivery[] AdvanceGroup(Lane lane, Delivery settled, bool isGone)
    {
        lock (_lock)
        {
            var givenUp = lane.Advance(settled, isGone);
            StartWhatFits();
            return givenUp;
        }
    }

    /// <summary>Returns the messages that had not started.</summary>
    public Delivery[] Close(Lane lane)
    {
        lock (_lock)
        {
            lane.IsClosed = true;
            return lane.TakeAll();
        }
    }

    public void Reopen(Lane lane)
    {
        lock (_lock)
        {
            lane.IsClosed = _isStopped;
        }
    }

    /// <summary>Closes every lane for good, and lets the workers end. Returns the messages that had not started.</summary>
    public Delivery[] Stop()
    {
        lock (_lock)
        {
            _isStopped = true;
            for (var i = 0; i < _workers; i++)
            {
                _work.Writer.TryWrite(default);
            }

            return [.. _lanes.SelectMany(Close)];
        }
    }

    private void StartWhatFits()
    {
        while (NextLane() is { } lane)
        {
            _sharedFree -= ++lane.Running > _keptPerRoute ? 1 : 0;
            lane.Waiting--;
            var delivery = lane.Ready.Dequeue();
            delivery.WasDispatched = true;

            // Cannot fail: the channel has a place for every worker.
            _work.Writer.TryWrite(new WorkItem(delivery));
        }
    }

    private Lane? NextLane()
    {
        Lane? next = null;
        foreach (var lane in _lanes)
        {
            if (lane.Ready.Count > 0 && (lane.Running < _keptPerRoute || _sharedFree > 0) && (next is null || lane.Running < next.Running))
            {
                next = lane;
            }
        }

        return next;
    }
}
