using System.Buffers;
using Storage.Common;
using Storage.Core.Buffers;

namespace Storage.Core.S3.Xml;

/// <summary>A reply's body in pooled chunks, so that a parser can read it without waiting and no large array is made.</summary>
internal sealed class ReplyBuffer : ForwardStream
{
    // A page of 1,000 keys, each of 1,024 bytes that all need encoding, has under half of this.
    private const int MaxBytes = 8 << 20;
    private const int ChunkSize = 16 * 1024;

    private readonly List<byte[]> _chunks = [];
    private int _length;
    private int _position;

    /// <summary>Reads up to the limit, and drops the spaces that S3 sends ahead of a slow reply.</summary>
    public async ValueTask FillAsync(Stream body, SilenceTimer silence, CancellationToken cancellationToken)
    {
        while (_length < MaxBytes)
        {
            if (_length == _chunks.Count * ChunkSize)
            {
                _chunks.Add(ArrayPool<byte>.Shared.Rent(ChunkSize));
            }

            var space = _chunks[^1].AsMemory((_length % ChunkSize)..ChunkSize);
            var read = await body.ReadAsync(space, cancellationToken).ConfigureAwait(false);
            if (read == 0)
            {
                break;
            }

            _length += read;
            silence.NoteProgress();
        }

        while (_position < _length && char.IsWhiteSpace((char)_chunks[_position / ChunkSize][_position % ChunkSize]))
        {
            _position++;
        }
    }

    /// <summary>A parser that can see a small body's length takes a buffer of just that size.</summary>
    public Stream Open() => _chunks.Count == 1 ? new MemoryStream(_chunks[0], _position, _length - _position) : this;

    public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
    {
        var offset = _position % ChunkSize;
        var available = Math.Min(_length - _position, ChunkSize - offset);
        var count = Math.Min(buffer.Length, available);
        if (count > 0)
        {
            _chunks[_position / ChunkSize].AsSpan(offset, count).CopyTo(buffer.Span);
            _position += count;
        }

        return new(count);
    }

    protected override void Dispose(bool disposing)
    {
        foreach (var chunk in _chunks)
        {
            ArrayPool<byte>.Shared.Return(chunk);
        }

        _chunks.Clear();
        base.Dispose(disposing);
    }
}
