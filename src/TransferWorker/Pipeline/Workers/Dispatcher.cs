using System.Threading.Channels;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Workers;

/// <summary>A lane's message to run, or a share in another worker's message. An empty one tells a worker to end.</summary>
internal readonly record struct WorkItem(Lane? Lane = null, Delivery? Delivery = null, Func<Task>? LentJob = null);

/// <summary>Shares the workers between routes. A message enters the work channel only when a worker is free for it.</summary>
/// <remarks>
/// A quarter of the workers is reserved, in equal parts, for the routes, so that a route whose work hangs cannot stop the
/// others. The rest go to whichever route has the fewest running.
/// </remarks>
internal sealed class Dispatcher : IWorkerLender
{
    private readonly Lock _lock = new();
    private readonly Channel<WorkItem> _work;
    private readonly List<Lane> _lanes = [];
    private readonly int _workers;
    private readonly int _reservedPerRoute;
    private int _freeSharedWorkers;
    private int _lentWorkers;
    private bool _isStopped;

    public Dispatcher(int workers, int routes)
    {
        _workers = workers;
        Routes = routes;
        _reservedPerRoute = Neighbours.CountReservedWorkers(workers, routes);
        _freeSharedWorkers = workers - (_reservedPerRoute * routes);
        ArgumentOutOfRangeException.ThrowIfNegative(_freeSharedWorkers, nameof(workers));

        // Each worker has a place for its next item and for its end, so a write never fails.
        _work = Channel.CreateBounded<WorkItem>(2 * workers);
    }

    public int Routes { get; }

    public ChannelReader<WorkItem> Work => _work.Reader;

    public bool IsWorkerWanted
    {
        get
        {
            lock (_lock)
            {
                return _lanes.Exists(static lane => lane.WantsWorker);
            }
        }
    }

    public Lane AddLane(IDeliveryProcessor processor, bool isFifo)
    {
        var lane = new Lane(processor, isFifo);
        _lanes.Add(lane);
        return lane;
    }

    /// <summary>How many more messages of a lane could start now, or once lent workers are back. Negative while some wait.</summary>
    public int GetRoom(Lane lane)
    {
        lock (_lock)
        {
            var freeReservedWorkers = Math.Max(0, _reservedPerRoute - lane.Running);
            var freeWorkers = freeReservedWorkers + _freeSharedWorkers + _lentWorkers;
            return Math.Min(freeWorkers, lane.Processor.MaxRunning - lane.Running) - lane.Ready;
        }
    }

    /// <summary>Takes all of one receive or none of it, so that a FIFO group never starts in its middle.</summary>
    public bool TryAdd(Lane lane, ReadOnlySpan<Delivery> deliveries)
    {
        lock (_lock)
        {
            if (_isStopped)
            {
                return false;
            }

            foreach (var delivery in deliveries)
            {
                lane.Add(delivery);
            }

            Dispatch();
            return true;
        }
    }

    /// <summary>Takes a message whose wait is over.</summary>
    public bool TryResume(Lane lane, Delivery delivery)
    {
        lock (_lock)
        {
            if (_isStopped)
            {
                return false;
            }

            lane.Resume(delivery);
            Dispatch();
            return true;
        }
    }

    /// <summary>Acts on a change in how many messages a lane may run.</summary>
    public void Refresh(Lane lane)
    {
        lock (_lock)
        {
            lane.DropTurnsIfPaused();
            Dispatch();
        }
    }

    public void FreeWorker(Lane lane)
    {
        lock (_lock)
        {
            var usedSharedWorker = lane.Running > _reservedPerRoute;
            lane.Running--;
            if (usedSharedWorker)
            {
                _freeSharedWorkers++;
            }

            Dispatch();
        }
    }

    /// <summary>Only shared workers are lent, so every route keeps its own for messages.</summary>
    public bool TryLend(Func<Task> job)
    {
        lock (_lock)
        {
            if (_freeSharedWorkers == 0 || _isStopped)
            {
                return false;
            }

            _freeSharedWorkers--;
            _lentWorkers++;
            return _work.Writer.TryWrite(new WorkItem(LentJob: job));
        }
    }

    public void FreeLentWorker()
    {
        lock (_lock)
        {
            _lentWorkers--;
            _freeSharedWorkers++;
            Dispatch();
        }
    }

    /// <inheritdoc cref="Lane.AdvanceGroup"/>
    public Delivery[] AdvanceGroup(Lane lane, Delivery settled, bool isGone)
    {
        lock (_lock)
        {
            var givenUp = lane.AdvanceGroup(settled, isGone);
            Dispatch();
            return givenUp;
        }
    }

    /// <summary>Removes and returns the messages that have not started.</summary>
    public Delivery[] TakeAll(Lane lane)
    {
        lock (_lock)
        {
            return lane.TakeAll();
        }
    }

    /// <summary>Removes and returns some of the messages that could start next.</summary>
    public Delivery[] TakeReady(Lane lane, Predicate<Delivery> isWanted)
    {
        lock (_lock)
        {
            return lane.TakeReady(isWanted);
        }
    }

    /// <summary>Starts no more messages, and lets the workers end.</summary>
    public void Stop()
    {
        lock (_lock)
        {
            _isStopped = true;

            // Waiting on the channel's completion instead would wake every worker for each message.
            for (var i = 0; i < _workers; i++)
            {
                _work.Writer.TryWrite(default);
            }
        }
    }

    private void Dispatch()
    {
        while (!_isStopped && FindNextLane() is { } lane)
        {
            var needsSharedWorker = lane.Running >= _reservedPerRoute;
            lane.Running++;
            if (needsSharedWorker)
            {
                _freeSharedWorkers--;
            }

            var delivery = lane.TakeNext();
            delivery.IsRunning = true;
            _work.Writer.TryWrite(new WorkItem(lane, delivery));
        }
    }

    private Lane? FindNextLane()
    {
        Lane? next = null;
        foreach (var lane in _lanes)
        {
            var hasWorker = lane.Running < _reservedPerRoute || _freeSharedWorkers > 0;
            if (hasWorker && lane.WantsWorker && (next is null || lane.Running < next.Running))
            {
                next = lane;
            }
        }

        return next;
    }
}
