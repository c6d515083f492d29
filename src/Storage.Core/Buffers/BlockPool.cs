using System.Buffers;
using System.Collections.Concurrent;
using System.Diagnostics.CodeAnalysis;
using Storage.Common;

namespace Storage.Core.Buffers;

/// <summary>
/// A pool of equal 64 KiB blocks that never holds more than its budget. Renting waits while the budget is spent.
/// </summary>
/// <remarks>
/// Blocks are native memory, allocated on first use and kept until the pool is disposed. Uploads through the pool cannot
/// deadlock. Code that rents directly must not wait for a second block while it holds one.
/// </remarks>
public sealed class BlockPool : MemoryPool<byte>
{
    /// <summary>The size of every block in bytes.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public const int BlockSize = Block.Size;

    private readonly Lock _lock = new();
    private readonly Stack<Block> _idleBlocks = new();
    private readonly ObjectPool<BlockChain> _idleChains = new();
    private readonly ObjectPool<Reservation> _idleReservations = new();
    private readonly ConcurrentQueue<string>? _misuses;
    private bool _isDisposed;

    /// <summary>Creates a pool.</summary>
    /// <param name="budget">The most bytes the pool may hold, rounded down to whole blocks. At least one block.</param>
    public BlockPool(long budget)
        : this(budget, audited: false)
    {
    }

    /// <summary>
    /// An audited pool reuses nothing, so a stale reference always fails, and its disposal throws if anything leaked or
    /// was misused, even where the first exception was swallowed.
    /// </summary>
    internal BlockPool(long budget, bool audited)
    {
        ArgumentOutOfRangeException.ThrowIfLessThan(budget, Block.Size);
        BlockBudget = new BlockBudget(checked((int)(budget / Block.Size)));
        Budget = budget - (budget % Block.Size);
        _misuses = audited ? new() : null;
    }

    /// <summary>Frees the blocks of a pool that was never disposed.</summary>
    ~BlockPool() => Dispose(disposing: false);

    /// <summary>The most bytes the pool may hold.</summary>
    public long Budget { get; }

    /// <summary>The bytes rented, or reserved for a part that is being filled.</summary>
    public long BytesInUse => (long)BlockBudget.InUse * Block.Size;

    /// <summary>How often a caller has had to wait for blocks.</summary>
    public long WaitCount => BlockBudget.WaitCount;

    /// <summary>The size of every block.</summary>
    public override int MaxBufferSize => Block.Size;

    /// <summary>The largest capacity of a chain: the budget, less the eighth that is kept for small objects.</summary>
    [Experimental(Experiments.DiagnosticId)]
    public long MaxChainLength => (long)BlockBudget.MaxClaim * Block.Size;

    internal BlockBudget BlockBudget { get; }

    private bool IsAudited => _misuses is not null;

    /// <summary>Rents one block, blocking the thread while the budget is spent. Prefer <see cref="RentAsync"/>.</summary>
    /// <param name="minBufferSize">At most <see cref="MaxBufferSize"/>.</param>
    /// <returns>The block. Dispose it once.</returns>
    public override IMemoryOwner<byte> Rent(int minBufferSize = -1)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(minBufferSize, Block.Size);
        var renting = RentAsync();
        return renting.IsCompletedSuccessfully ? renting.Result : renting.AsTask().GetAwaiter().GetResult();
    }

    /// <summary>Rents one block, waiting while the budget is spent.</summary>
    /// <param name="cancellationToken">Ends the wait.</param>
    /// <returns>The block. Dispose it once.</returns>
    public async ValueTask<IMemoryOwner<byte>> RentAsync(CancellationToken cancellationToken = default)
    {
        ObjectDisposedException.ThrowIf(_isDisposed, this);
        var reservation = _idleReservations.Take() ?? new Reservation { Claim = 1 };
        await BlockBudget.GrowAsync(reservation, 1, cancellationToken).ConfigureAwait(false);
        var block = Take();
        block.Reservation = reservation;
        return block;
    }

    /// <summary>Starts an empty chain, which takes blocks as it is filled.</summary>
    /// <param name="capacity">The most bytes it will hold, up to <see cref="MaxChainLength"/>.</param>
    /// <param name="expectsToFill">Whether to reserve the whole capacity at the first byte.</param>
    /// <returns>The chain. Dispose it once.</returns>
    [Experimental(Experiments.DiagnosticId)]
    public BlockChain CreateChain(long capacity, bool expectsToFill)
    {
        ObjectDisposedException.ThrowIf(_isDisposed, this);
        ArgumentOutOfRangeException.ThrowIfGreaterThan(capacity, MaxChainLength);
        var chain = _idleChains.Take() ?? new BlockChain(this);
        chain.Open(capacity, expectsToFill);
        return chain;
    }

    /// <summary>Hands out a block that the budget has already granted.</summary>
    internal Block Take()
    {
        lock (_lock)
        {
            var block = _idleBlocks.TryPop(out var idle) ? idle : new Block(this);
            block.IsRented = true;
            return block;
        }
    }

    internal void Return(Block block)
    {
        Reservation? reservation;
        lock (_lock)
        {
            if (!block.IsRented)
            {
                throw RecordMisuse("A block was returned to its pool twice.");
            }

            reservation = block.Reservation;
            block.Reservation = null;
            block.IsRented = false;
            if (_isDisposed)
            {
                block.Free();
            }
            else
            {
                _idleBlocks.Push(IsAudited ? block.Retire() : block);
            }
        }

        if (reservation is not null)
        {
            BlockBudget.Release(reservation);
            _idleReservations.Return(reservation);
        }
    }

    internal void Return(BlockChain chain)
    {
        if (!IsAudited)
        {
            _idleChains.Return(chain);
        }
    }

    /// <summary>Notes a misuse for the audit, and returns the exception to throw.</summary>
    internal InvalidOperationException RecordMisuse(string what)
    {
        _misuses?.Enqueue(what);
        return new InvalidOperationException(what);
    }

    /// <inheritdoc/>
    protected override void Dispose(bool disposing)
    {
        lock (_lock)
        {
            _isDisposed = true;
            while (_idleBlocks.TryPop(out var block))
            {
                block.Free();
            }
        }

        if (disposing && _misuses is not null)
        {
            Audit(_misuses);
        }
    }

    private void Audit(ConcurrentQueue<string> misuses)
    {
        if (BlockBudget.InUse > 0)
        {
            misuses.Enqueue($"{BlockBudget.InUse} blocks were never returned.");
        }

        if (!misuses.IsEmpty)
        {
            throw new InvalidOperationException(string.Join(' ', misuses.Distinct()));
        }
    }
}
