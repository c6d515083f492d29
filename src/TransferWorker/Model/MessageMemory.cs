using Storage.Core.Buffers;

namespace TransferWorker.Model;

/// <summary>The part of <c>MemoryBudget</c> that holds the messages of all queues. Any slice of a rental can be returned alone.</summary>
/// <remarks>
/// Transfers never take from it, and it never takes from theirs, so neither can wait for the other. It is one buffer rather
/// than blocks, since a template reads a body as one span, and since one slow message would keep a whole shared block.
/// Its lowest eighth is for small rentals, so a route with large bodies cannot stop the others.
/// </remarks>
internal class MessageMemory(int capacity) : NativeBytes(capacity)
{
    public const int MaxSmallRental = 64 * 1024;

    private const int MinCapacity = 3 << 20;
    private const int MaxCapacity = 1 << 30;

    private readonly Lock _lock = new();
    private readonly FreeRanges _free = new(capacity);
    private readonly LinkedList<Waiter> _waiters = [];
    private readonly int _smallArea = capacity / 8;
    private bool _isDisposed;

    public int Capacity { get; } = capacity;

    public int MaxRental => Capacity - _smallArea;

    public int BytesInUse { get; private set; }

    /// <summary>How often a caller has had to wait.</summary>
    public long WaitCount { get; private set; }

    /// <summary>An eighth of the budget, and never too little for two of the largest messages.</summary>
    public static int CapacityFor(long memoryBudget)
    {
        var wholeBlocks = memoryBudget / 8 / BlockPool.BlockSize * BlockPool.BlockSize;
        return (int)Math.Clamp(wholeBlocks, MinCapacity, MaxCapacity);
    }

    public bool TryRent(int length, out Memory<byte> bytes)
    {
        lock (_lock)
        {
            return TryTake(length, othersWaitAhead: _waiters.Count > 0, out bytes);
        }
    }

    /// <summary>Waits its turn. The caller must hold nothing else of this memory, or two callers could wait for each other.</summary>
    public async Task<Memory<byte>> RentAsync(int length, CancellationToken cancellationToken)
    {
        var waiter = new Waiter(length);
        lock (_lock)
        {
            if (TryTake(length, othersWaitAhead: _waiters.Count > 0, out var bytes))
            {
                return bytes;
            }

            _waiters.AddLast(waiter);
            WaitCount++;
        }

        using var registration = cancellationToken.Register(() => Cancel(waiter, cancellationToken));
        return await waiter.Task;
    }

    protected override void Release(int start, int length)
    {
        lock (_lock)
        {
            _free.Add(start, length);
            BytesInUse -= length;
            ServeWaiters();
            FreeIfUnused();
        }
    }

    protected override void Dispose(bool disposing)
    {
        lock (_lock)
        {
            _isDisposed = true;
            FreeIfUnused();
        }
    }

    private bool TryTake(int length, bool othersWaitAhead, out Memory<byte> bytes)
    {
        ArgumentOutOfRangeException.ThrowIfNegativeOrZero(length);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(length, MaxRental);

        int? start = null;
        if (length <= MaxSmallRental)
        {
            // It may pass those that wait only in its own area, or small rentals could starve a large one.
            start = _free.TakeLowest(length, ceiling: othersWaitAhead ? _smallArea : Capacity);
        }
        else if (!othersWaitAhead)
        {
            start = _free.TakeAbove(length, floor: _smallArea);
        }

        bytes = start is null ? default : CreateMemory(start.Value, length);
        BytesInUse += bytes.Length;
        return start is not null;
    }

    private void ServeWaiters()
    {
        var node = _waiters.First;
        while (node is not null)
        {
            var next = node.Next;
            if (TryTake(node.Value.Length, othersWaitAhead: node.Previous is not null, out var bytes))
            {
                _waiters.Remove(node);
                node.Value.SetResult(bytes);
            }

            node = next;
        }
    }

    private void Cancel(Waiter waiter, CancellationToken token)
    {
        lock (_lock)
        {
            if (_waiters.Remove(waiter))
            {
                waiter.SetCanceled(token);
                ServeWaiters();
            }
        }
    }

    // Work that outlasted a shutdown may still read its message.
    private void FreeIfUnused()
    {
        if (_isDisposed && BytesInUse == 0)
        {
            Free();
        }
    }

    private sealed class Waiter(int length) : TaskCompletionSource<Memory<byte>>(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public int Length => length;
    }
}
