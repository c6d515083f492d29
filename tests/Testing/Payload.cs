using System.Runtime.InteropServices;
using System.Security.Cryptography;

namespace Testing;

/// <summary>Noise that follows from its seed, as a stream of any length that takes no memory and cannot seek.</summary>
public sealed class Payload(int seed, long length) : Stream
{
    private long _position;

    /// <summary>The most that one read returns.</summary>
    public int ReadSize { get; init; } = int.MaxValue;

    public override bool CanRead => true;

    public override bool CanSeek => false;

    public override bool CanWrite => false;

    public override long Length => throw new NotSupportedException();

    public override long Position
    {
        get => _position;
        set => _position = value;
    }

    public static byte[] Bytes(int seed, int length)
    {
        var bytes = new byte[length];
        new Payload(seed, length).ReadExactly(bytes);
        return bytes;
    }

    public static string Hash(int seed, long length) => Convert.ToHexString(SHA256.HashData(new Payload(seed, length)));

    public static string Hash(byte[] bytes) => Convert.ToHexString(SHA256.HashData(bytes));

    public override int Read(Span<byte> buffer)
    {
        var count = (int)Math.Min(Math.Min(buffer.Length, ReadSize), length - _position);
        for (buffer = buffer[..count]; !buffer.IsEmpty;)
        {
            var word = Mix(((ulong)seed << 40) + (ulong)(_position >> 3));
            var bytes = MemoryMarshal.AsBytes(new Span<ulong>(ref word))[(int)(_position & 7)..];
            var taken = Math.Min(bytes.Length, buffer.Length);
            if (taken == sizeof(ulong))
            {
                MemoryMarshal.Write(buffer, word);
            }
            else
            {
                bytes[..taken].CopyTo(buffer);
            }

            _position += taken;
            buffer = buffer[taken..];
        }

        return count;
    }

    public override int Read(byte[] buffer, int offset, int count) => Read(buffer.AsSpan(offset, count));

    public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default) => new(Read(buffer.Span));

    public override void Flush()
    {
    }

    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();

    public override void SetLength(long value) => throw new NotSupportedException();

    public override void Write(byte[] buffer, int offset, int count) => throw new NotSupportedException();

    private static ulong Mix(ulong value)
    {
        value = (value + 1) * 0x9E3779B97F4A7C15;
        return (value ^ (value >> 29)) * 0xBF58476D1CE4E5B9;
    }
}
