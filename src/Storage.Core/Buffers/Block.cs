using System.Buffers;
using System.Runtime.InteropServices;

namespace Storage.Core.Buffers;

/// <summary>One buffer of the pool. Its bytes are native memory, which the garbage collector neither counts nor moves.</summary>
internal sealed unsafe class Block(BlockPool pool, byte* bytes) : MemoryManager<byte>
{
    public const int Size = 64 * 1024;

    public Block(BlockPool pool)
        : this(pool, (byte*)NativeMemory.Alloc(Size))
    {
    }

    public bool IsRented { get; set; }

    /// <summary>Set when the block was rented alone. A chain holds one reservation for all its blocks.</summary>
    public Reservation? Reservation { get; set; }

    public BlockSegment Segment => field ??= new BlockSegment(this);

    public override Memory<byte> Memory => CreateMemory(Size);

    private byte* Bytes
    {
        get
        {
            if (!IsRented)
            {
                throw pool.RecordMisuse("A block was used after it was returned to its pool.");
            }

            return bytes;
        }
    }

    public override Span<byte> GetSpan() => new(Bytes, Size);

    public override MemoryHandle Pin(int elementIndex = 0)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan((uint)elementIndex, (uint)Size, nameof(elementIndex));
        return new MemoryHandle(Bytes + elementIndex);
    }

    public override void Unpin()
    {
    }

    /// <summary>Passes the bytes to a new block, so that this one stays returned for good.</summary>
    public Block Retire() => new(pool, bytes);

    public void Free() => NativeMemory.Free(bytes);

    protected override void Dispose(bool disposing) => pool.Return(this);
}
