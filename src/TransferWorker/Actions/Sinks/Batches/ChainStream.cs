using Storage.Core.Buffers;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Writes into a chain whose room is reserved. It leaves the chain open.</summary>
internal sealed class ChainStream(BlockChain chain) : Stream
{
    public override bool CanRead => false;

    public override bool CanSeek => false;

    public override bool CanWrite => true;

    public override long Length => throw new NotSupportedException();

    public override long Position { get => throw new NotSupportedException(); set => throw new NotSupportedException(); }

    public override void Write(ReadOnlySpan<byte> buffer)
    {
        ArgumentOutOfRangeException.ThrowIfGreaterThan(buffer.Length, chain.Capacity - chain.Length, nameof(buffer));
        while (!buffer.IsEmpty)
        {
            var free = chain.GetMemory().Span;
            var count = Math.Min(free.Length, buffer.Length);
            buffer[..count].CopyTo(free);
            chain.Advance(count);
            buffer = buffer[count..];
        }
    }

    public override void Write(byte[] buffer, int offset, int count) => Write(buffer.AsSpan(offset, count));

    public override void Flush()
    {
    }

    public override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();

    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

    public override void SetLength(long value) => throw new NotSupportedException();
}
