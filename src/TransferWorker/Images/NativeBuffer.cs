using System.Buffers;
using System.Runtime.InteropServices;

namespace TransferWorker.Images;

/// <summary>A growing run of bytes that the garbage collector does not see.</summary>
internal sealed unsafe class NativeBuffer : MemoryManager<byte>
{
    private byte* _bytes;
    private long _capacity;
    private bool _isFreed;

    public int Length { get; private set; }

    private byte* Bytes
    {
        get
        {
            ObjectDisposedException.ThrowIf(_isFreed, this);
            return _bytes;
        }
    }

    public void Append(ReadOnlySpan<byte> bytes)
    {
        var length = checked(Length + bytes.Length);
        if (length > _capacity)
        {
            // Pages that are never written take no memory.
            _bytes = (byte*)NativeMemory.Realloc(Bytes, (nuint)length * 2);
            _capacity = length * 2L;
        }

        bytes.CopyTo(new Span<byte>(Bytes + Length, bytes.Length));
        Length = length;
    }

    public override Span<byte> GetSpan() => new(Bytes, Length);

    public override MemoryHandle Pin(int elementIndex = 0) => new(Bytes + elementIndex);

    public override void Unpin()
    {
    }

    protected override void Dispose(bool disposing)
    {
        _isFreed = true;
        NativeMemory.Free(_bytes);
        _bytes = null;
    }
}
