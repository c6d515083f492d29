using System.Buffers;
using System.Runtime.InteropServices;

namespace TransferWorker.Model;

/// <summary>A buffer that the garbage collector neither counts nor moves. A page of it costs nothing until it is written.</summary>
internal abstract unsafe class NativeBytes(int length) : MemoryManager<byte>
{
    private byte* _bytes = (byte*)NativeMemory.Alloc((nuint)length);

    /// <summary>Gives bytes back to the memory that they came from. It does nothing for an array's.</summary>
    public static void Return(ReadOnlyMemory<byte> bytes)
    {
        if (!bytes.IsEmpty && MemoryMarshal.TryGetMemoryManager(bytes, out NativeBytes? owner, out var start, out var count))
        {
            owner.Release(start, count);
        }
    }

    public override Span<byte> GetSpan()
    {
        ObjectDisposedException.ThrowIf(_bytes is null, this);
        return new Span<byte>(_bytes, length);
    }

    public override MemoryHandle Pin(int elementIndex = 0) => new(_bytes + elementIndex);

    public override void Unpin()
    {
    }

    protected abstract void Release(int start, int length);

    protected void Free()
    {
        NativeMemory.Free(_bytes);
        _bytes = null;
    }
}
