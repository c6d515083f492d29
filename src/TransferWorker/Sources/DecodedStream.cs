using System.IO.Compression;
using System.Runtime.CompilerServices;
using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>A compressed file's plain bytes, under the same size limit. It leaves the file open.</summary>
internal sealed class DecodedStream : SourceStream
{
    private readonly SourceStream _file;
    private readonly string _coding;
    private readonly Stream _decoder;
    private readonly GzipInput? _gzip;

    public DecodedStream(SourceStream file, string coding)
        : base(file.Address, file.Limits, file.Clock, watchesSpeed: false)
    {
        (_file, _coding, ContentType, MaxSize) = (file, coding, file.ContentType, file.MaxSize);
        _decoder = coding switch
        {
            "gzip" or "x-gzip" => new GZipStream(_gzip = new GzipInput(file), CompressionMode.Decompress, leaveOpen: true),
            "br" => new BrotliStream(file, CompressionMode.Decompress, leaveOpen: true),
            "deflate" => new ZLibStream(file, CompressionMode.Decompress, leaveOpen: true),
            _ => throw TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{Address} is sent as '{coding}', which cannot be decoded here. Only a plain transfer to S3 can keep it."),
        };
    }

    /// <summary>Null if the file's bytes are plain already.</summary>
    public static DecodedStream? TryCreate(SourceStream file) => file.ContentEncoding is { } coding ? new(file, coding) : null;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected override async ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        var read = await _decoder.ReadAsync(buffer, cancellationToken);

        // Reading to the very end also lets the file report that it changed.
        if (read == 0 && (await _file.ReadPastEndAsync(cancellationToken) > 0 || _gzip?.LastMemberLength > BytesRead))
        {
            throw TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{Address} has other data after its compressed part. Unpack files before joining them.");
        }

        return read;
    }

    protected override void Disconnect() => _decoder.Dispose();

    protected override Failure Explain(Exception exception) => exception is InvalidDataException or InvalidOperationException
        ? Transient(Reason.Truncated, $"is compressed as {_coding}, but is cut short or corrupt after {BytesRead} plain bytes.")
        : base.Explain(exception);

    /// <summary>GZipStream drops, without a word, what follows the last member. Then the last four bytes are hardly a member's length.</summary>
    private sealed class GzipInput(Stream file) : ForwardStream
    {
        public uint LastMemberLength { get; private set; }

        [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            var read = await file.ReadAsync(buffer, cancellationToken);
            foreach (var octet in buffer.Span[Math.Max(0, read - sizeof(uint))..read])
            {
                LastMemberLength = (LastMemberLength >> 8) | ((uint)octet << 24);
            }

            return read;
        }
    }
}
