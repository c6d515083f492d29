using System.Buffers;
using System.Runtime.InteropServices;

namespace TransferWorker.Model;

/// <summary>A buffer that the garbage collector neither counts nor moves. A page of it costs nothing until it is written.</summary>
internal abstract unsafe class NativeBytes(int length) : MemoryManager<byte>
{
    private byte* _bytes = (byte*)NativeMemory.Alloc((nuint)length);

    public override Span<byte> GetSpan()
    {
        ObjectDisposedException.ThrowIf(_bytes is null, this);
        return new Span<byte>(_bytes, length);
    }

    public override MemoryHandle Pin(int elementIndex = 0) => new(_bytes + elementIndex);

    public override void Unpin()
    {
    }

    protected void Free()
    {
        NativeMemory.Free(_bytes);
        _bytes = null;
    }
}
