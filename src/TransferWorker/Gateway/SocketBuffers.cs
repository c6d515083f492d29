using System.Buffers;
using Microsoft.AspNetCore.Connections;
using Storage.Common;

namespace TransferWorker.Gateway;

/// <summary>Kestrel's buffers for the gateway. Its own have 4 KiB, which costs a large upload a system call for each.</summary>
/// <remarks>They cannot come from the block pool, as Kestrel cannot wait for one. Its limits bound how many a connection takes.</remarks>
internal sealed class SocketBuffers : MemoryPool<byte>, IMemoryPoolFactory<byte>
{
    private const int Size = 32 * 1024;

    private readonly ObjectPool<Buffer> _idle = new();

    public override int MaxBufferSize => Size;

    public MemoryPool<byte> Create(MemoryPoolOptions? options = null) => this;

    public override IMemoryOwner<byte> Rent(int minBufferSize = -1)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(minBufferSize, Size);
        return _idle.Take() ?? new Buffer(_idle);
    }

    protected override void Dispose(bool disposing)
    {
    }

    private sealed class Buffer(ObjectPool<Buffer> idle) : IMemoryOwner<byte>
    {
        public Memory<byte> Memory { get; } = GC.AllocateUninitializedArray<byte>(Size, pinned: true);

        public void Dispose() => idle.Return(this);
    }
}
