using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Destinations;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Gathers a route's messages into batches, within a fixed memory for any number of partitions.</summary>
/// <remarks>
/// A batch is no buffer, only its messages, which stay whole in case they must become dead letters. At most three quarters of
/// the room is for open batches, so that messages can still come while others are written and deleted.
/// </remarks>
internal sealed class Batcher : IDisposable
{
    private const int MaxMemoryBytes = 1 << 30;

    private readonly Lock _lock = new();
    private readonly SemaphoreSlim _turnToWait = new(1);
    private readonly OpenBatches _open;
    private readonly RowMemory _memory;
    private readonly InFlightWatch _inFlight;
    private readonly QueueConsumer _consumer;
    private readonly Breaker _breaker;
    private readonly PipelineContext _context;
    private readonly ITimer _ageTimer;
    private readonly int _maxRowsInMemory;
    private int _rows;

    public Batcher(IBatchSink sink, IMessageQueue queue, QueueConsumer consumer, BatchWriter writer, Breaker breaker, PipelineContext context)
    {
        _consumer = consumer;
        _breaker = breaker;
        _context = context;
        Writer = writer;
        _open = new OpenBatches(sink.Limits, writer.Add, context);

        // A quarter of the budget is for the bookkeeping.
        _memory = new RowMemory((int)Math.Min(sink.MemoryBudget * 3 / 4, MaxMemoryBytes) / RowMemory.SlotSize);
        _maxRowsInMemory = (int)Math.Min(sink.MemoryBudget / 4 / Batch.BookkeepingPerRow, int.MaxValue);
        _inFlight = new InFlightWatch(queue, context);
        _ageTimer = context.Clock.CreateTimer(_ => CloseDue(), state: null, Timeout.InfiniteTimeSpan, Timeout.InfiniteTimeSpan);
        breaker.Changed += _memory.Freed.Set;
    }

    public BatchWriter Writer { get; }

    public int OpenCount => _open.Count;

    /// <summary>The messages that it has taken, and that are not yet settled.</summary>
    public int Rows => _rows;

    public int BytesInUse => _memory.BytesInUse;

    /// <summary>Whether receiving must stop. What is left is for the messages that are on their way.</summary>
    public bool IsFull => _rows >= MaxRows / 16 * 15 || _memory.BytesInUse >= _memory.Capacity / 16 * 15;

    private int MaxRows => Math.Min(_maxRowsInMemory, _inFlight.MaxRows);

    public ValueTask<Memory<byte>> RentAsync(long length, CancellationToken cancellationToken)
    {
        if (length > _memory.Capacity)
        {
            throw TransferException.Permanent(
                Stage.Message, Reason.TooLarge, $"With its line it takes {length} bytes, and batches have {_memory.Capacity}. Raise MemoryBudget.");
        }

        // None may pass one that waits, or a large message would wait for ever.
        return _turnToWait.CurrentCount > 0 && _memory.TryRent((int)length, out var bytes)
            ? new(bytes)
            : new(WaitForMemoryAsync((int)length, cancellationToken));
    }

    /// <summary>Moves a message out of the queues' memory, into its draft's space and its partition's batch.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask AddAsync(Delivery delivery, RowDraft draft)
    {
        var space = draft.TakeSpace();
        while (!_consumer.TryMove(delivery, space))
        {
            await delivery.Renewal;
        }

        lock (_lock)
        {
            var wasEmpty = _open.Count == 0;
            delivery.IsInBatch = true;
            Interlocked.Increment(ref _rows);
            AddRows(delivery, draft, RowMemory.RoundUp(space.Length));
            RelievePressure();
            if (wasEmpty)
            {
                SetAgeTimer();
            }
        }
    }

    public void OnSettled()
    {
        Interlocked.Decrement(ref _rows);
        Writer.OnSettled();
    }

    public void CloseAll(BatchCause cause)
    {
        lock (_lock)
        {
            _open.CloseDownTo(rows: 0, memoryBytes: 0, cause);
        }
    }

    public async Task WatchInFlightAsync(CancellationToken stopping)
    {
        while (await _inFlight.CheckAgainAsync(() => _rows, stopping))
        {
            lock (_lock)
            {
                RelievePressure();
            }
        }
    }

    [SuppressMessage("Usage", "CA2213", Justification = "The semaphore has no handle, and work that outlasts a shutdown still releases it.")]
    public void Dispose()
    {
        _ageTimer.Dispose();
        ((IDisposable)_memory).Dispose();
    }

    private void AddRows(Delivery delivery, RowDraft draft, int memoryBytes)
    {
        if (draft.Runs.Count == 0)
        {
            _open.Add(draft.Partition, delivery, memoryBytes);
            return;
        }

        var list = new BatchedList(delivery, draft.Runs.Count, draft.ListFailure);
        var lines = Row.Of(delivery.Message).Head;
        foreach (var run in draft.Runs)
        {
            // An object is named by its rows' ids and lines, and two runs of one list may have the same lines.
            var row = new Row($"{delivery.Message.Id}+{run.Bytes.Start.Value}", lines[run.Bytes], default, default);
            _open.Add(run.Partition, new BatchedRun(list, row, run.Lines), memoryBytes / draft.Runs.Count);
        }
    }

    private void RelievePressure()
    {
        var isShortOfBytes = _open.MemoryBytes > _memory.Capacity / 4 * 3;
        if (isShortOfBytes || _open.Rows > MaxRows / 4 * 3)
        {
            // An eighth at a time, so that sorting the batches costs each row little.
            var cause = isShortOfBytes || MaxRows == _maxRowsInMemory ? BatchCause.Memory : BatchCause.InFlight;
            _open.CloseDownTo(MaxRows / 8 * 5, _memory.Capacity / 8 * 5, cause);
        }
    }

    private async Task<Memory<byte>> WaitForMemoryAsync(int length, CancellationToken cancellationToken)
    {
        // The one whose turn it is obeys its token and a pause, so this wait needs neither.
        await _turnToWait.WaitAsync(CancellationToken.None);
        try
        {
            using var onCancel = cancellationToken.Register(_memory.Freed.Set);
            Memory<byte> bytes;
            while (!_memory.TryRent(length, out bytes))
            {
                cancellationToken.ThrowIfCancellationRequested();
                if (_breaker.IsPaused)
                {
                    throw TransferException.Outage(Reason.Unavailable, _breaker.Cause!);
                }

                CloseMoreIfNoneIsLeaving();
                await WaitForFreedAsync();
            }

            return bytes;
        }
        finally
        {
            _turnToWait.Release();
        }
    }

    // The space may be another worker's draft, which joins an open batch and frees nothing.
    private async Task WaitForFreedAsync()
    {
        using var recheck = _memory.Freed.CreateTimer(_context.Clock);
        recheck.Change(TimeSpan.FromMilliseconds(100), Timeout.InfiniteTimeSpan);
        await _memory.Freed.WaitAsync();
    }

    private void CloseMoreIfNoneIsLeaving()
    {
        lock (_lock)
        {
            if (_rows - _open.Rows <= Writer.RowsWaitingForRetry)
            {
                _open.CloseDownTo(_open.Rows, _open.MemoryBytes / 4 * 3, BatchCause.Memory);
            }
        }
    }

    private void CloseDue()
    {
        lock (_lock)
        {
            _open.CloseDue();
            SetAgeTimer();
        }
    }

    private void SetAgeTimer()
    {
        if (_open.NextDueAt - _context.Now is { } wait)
        {
            _ageTimer.Change(wait > Signal.MinDelay ? wait : Signal.MinDelay, Timeout.InfiniteTimeSpan);
        }
    }
}
