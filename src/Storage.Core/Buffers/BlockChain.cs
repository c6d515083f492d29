using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;

namespace Storage.Core.Buffers;

/// <summary>
/// A small object or one part of a large one, held in blocks. One writer fills it; any number of readers then share it,
/// and the last to dispose it returns the blocks.
/// </summary>
[Experimental(Experiments.DiagnosticId)]
public sealed class BlockChain : IDisposable
{
    // Most bodies of unknown length are small. Past this many blocks the rest is reserved at once, since many chains
    // that each hold half a part would leave room for only one of them to move.
    private const int MaxBlocksGrownSingly = 16;

    private readonly BlockPool _pool;
    private readonly Reservation _reservation = new();
    private BlockSegment? _first;
    private BlockSegment? _last;
    private int _blockCount;
    private int _references;
    private bool _expectsToFill;

    internal BlockChain(BlockPool pool) => _pool = pool;

    /// <summary>The most bytes the chain can hold.</summary>
    public long Capacity { get; private set; }

    /// <summary>The bytes written so far.</summary>
    public long Length { get; private set; }

    /// <summary>Whether to reserve one block at a time. Set it when the capacity is only a limit, far above the likely length.</summary>
    public bool GrowsSingly { get; set; }

    /// <summary>Whom the blocks count against. Set it before the first byte. A <see cref="ForwardStream"/> gives its own.</summary>
    public BufferOwner Owner
    {
        get => _reservation.Owner;
        set => _reservation.Owner = _reservation.OfParty is null ? value : throw _pool.RecordMisuse("A chain in use was given an owner.");
    }

    /// <summary>Whether <see cref="Length"/> has reached <see cref="Capacity"/>.</summary>
    public bool IsFull => Length == Capacity;

    /// <summary>The bytes written so far, valid until the chain is disposed.</summary>
    public ReadOnlySequence<byte> Content
    {
        get
        {
            ThrowIfReturned();
            if (_last is null)
            {
                return ReadOnlySequence<byte>.Empty;
            }

            return new ReadOnlySequence<byte>(_first!, 0, _last, (int)(Length - _last.RunningIndex));
        }
    }

    /// <summary>Reads until the chain is full or the source ends.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask FillAsync(Stream source, CancellationToken cancellationToken)
    {
        if (_reservation.OfParty is null && source is ForwardStream { Owner.Share: not null } owned)
        {
            Owner = owned.Owner;
        }

        while (!IsFull)
        {
            await MakeRoomAsync(cancellationToken).ConfigureAwait(false);
            var read = await source.ReadAsync(GetMemory(), cancellationToken).ConfigureAwait(false);
            if (read == 0)
            {
                return;
            }

            Advance(read);
        }
    }

    /// <summary>Waits until the budget covers at least one more byte.</summary>
    public ValueTask MakeRoomAsync(CancellationToken cancellationToken)
    {
        ThrowIfReturned();
        if (IsFull || Length < (long)_reservation.Held * Block.Size)
        {
            return ValueTask.CompletedTask;
        }

        var growsSingly = GrowsSingly || (!_expectsToFill && _reservation.Held < MaxBlocksGrownSingly);
        var count = growsSingly ? 1 : _reservation.Claim - _reservation.Held;
        _reservation.StartsSmall = growsSingly;
        return Owner.Share is { MaxWait: { } maxWait } share
            ? share.GrowWithinAsync(maxWait, _reservation, count, cancellationToken)
            : _pool.BlockBudget.GrowAsync(_reservation, count, cancellationToken);
    }

    /// <summary>The free end of the chain. Call <see cref="MakeRoomAsync"/> first.</summary>
    public Memory<byte> GetMemory()
    {
        if (Length == (long)_blockCount * Block.Size)
        {
            if (_blockCount == _reservation.Held)
            {
                throw _pool.RecordMisuse("A chain was written beyond its reservation.");
            }

            var segment = _pool.Take().Segment;
            segment.AppendTo(_last);
            _first ??= segment;
            _last = segment;
            _blockCount++;
        }

        var used = (int)(Length - _last!.RunningIndex);
        return _last.Block.Memory.Slice(used, (int)Math.Min(Block.Size - used, Capacity - Length));
    }

    /// <summary>Counts bytes that were written to the memory from <see cref="GetMemory"/>.</summary>
    public void Advance(int count) => Length += count;

    /// <summary>Adds a reader, who must dispose the chain too.</summary>
    public BlockChain Share()
    {
        ThrowIfReturned();
        Interlocked.Increment(ref _references);
        return this;
    }

    /// <summary>Removes a reader. The last one returns the blocks to the pool.</summary>
    public void Dispose()
    {
        ThrowIfReturned();
        if (Interlocked.Decrement(ref _references) > 0)
        {
            return;
        }

        var segment = _first;
        while (segment is not null)
        {
            var next = (BlockSegment?)segment.Next;
            _pool.Return(segment.Block);
            segment = next;
        }

        _first = null;
        _last = null;
        _blockCount = 0;
        _pool.BlockBudget.Release(_reservation);
        _reservation.Owner = default;
        _pool.Return(this);
    }

    internal void Open(long capacity, bool expectsToFill)
    {
        Capacity = capacity;
        Length = 0;
        GrowsSingly = false;
        _expectsToFill = expectsToFill;
        _reservation.Claim = (int)((capacity + Block.Size - 1) / Block.Size);
        _references = 1;
    }

    private void ThrowIfReturned()
    {
        if (Volatile.Read(ref _references) <= 0)
        {
            throw _pool.RecordMisuse("A chain was used or returned after its last reader had returned it.");
        }
    }
}
