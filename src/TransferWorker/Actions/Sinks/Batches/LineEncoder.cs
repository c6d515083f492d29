using System.IO.Compression;
using System.IO.Hashing;
using System.Runtime.InteropServices;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Platform;
using ZstdSharp;
using ZstdSharp.Unsafe;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Joins rows into lines, and hashes and compresses them in one pass.</summary>
internal sealed class LineEncoder : IDisposable
{
    private const int ZstdLevel = 3;
    private const int BufferSize = 64 * 1024;

    // Compressing a large batch in one go would keep a thread from other routes for a good part of a second.
    private const int RowsBetweenYields = 256;

    private static readonly ZLibCompressionOptions GzipOptions = new() { CompressionLevel = 3 };

    // No sender can aim at a collision, as the queue chooses the ids.
    private readonly XxHash128 _hash = new();
    private readonly byte[] _buffer = new byte[BufferSize];
    private Compressor? _zstd;
    private int _buffered;

    /// <summary>Fills a chain whose room is reserved, and returns the value of <c>{$batch}</c>.</summary>
    public async Task<string> EncodeAsync(IEnumerable<Row> rows, Codec codec, BlockChain content, CancellationToken cancellationToken)
    {
        using var output = Open(codec, new ChainStream(content));
        var count = 0;
        foreach (var row in rows)
        {
            // Two batches may have equal lines, as of events without ids, and must not replace each other.
            _hash.Append(MemoryMarshal.AsBytes(row.Id.AsSpan()));
            Append(row.Head.Span, output);
            Append(row.Body.Span, output);
            Append(row.Tail.Span, output);
            Append("\n"u8, output);
            if (++count % RowsBetweenYields == 0)
            {
                await Task.Yield();
                cancellationToken.ThrowIfCancellationRequested();
            }
        }

        Flush(output);
        return Convert.ToHexStringLower(_hash.GetHashAndReset());
    }

    public void Dispose() => _zstd?.Dispose();

    private Stream Open(Codec codec, Stream content) => codec switch
    {
        Codec.Gzip => new GZipStream(content, GzipOptions),
        Codec.Zstd => OpenZstd(content),
        _ => content,
    };

    private CompressionStream OpenZstd(Stream content)
    {
        _zstd ??= new Compressor(ZstdLevel);
        _zstd.SetParameter(ZSTD_cParameter.ZSTD_c_checksumFlag, 1);
        return new CompressionStream(content, _zstd, BufferSize, preserveCompressor: true);
    }

    private void Append(ReadOnlySpan<byte> bytes, Stream output)
    {
        while (!bytes.IsEmpty)
        {
            var count = Math.Min(bytes.Length, BufferSize - _buffered);
            bytes[..count].CopyTo(_buffer.AsSpan(_buffered));
            bytes = bytes[count..];
            _buffered += count;
            if (_buffered == BufferSize)
            {
                Flush(output);
            }
        }
    }

    private void Flush(Stream output)
    {
        _hash.Append(_buffer.AsSpan(0, _buffered));
        output.Write(_buffer, 0, _buffered);
        _buffered = 0;
    }
}
