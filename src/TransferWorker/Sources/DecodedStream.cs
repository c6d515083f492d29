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
        _file = file;
        _coding = coding;
        ContentType = file.ContentType;
        MaxSize = file.MaxSize;
        Owner = file.Owner;
        switch (coding)
        {
            case "gzip" or "x-gzip":
                _gzip = new GzipInput(file);
                _decoder = new GZipStream(_gzip, CompressionMode.Decompress, leaveOpen: true);
                break;
            case "br":
                _decoder = new BrotliStream(file, CompressionMode.Decompress, leaveOpen: true);
                break;
            case "deflate":
                _decoder = new ZLibStream(file, CompressionMode.Decompress, leaveOpen: true);
                break;
            default:
                throw Unsupported($"is sent as '{coding}', which cannot be decoded here. Only a plain transfer to S3 can keep it.");
        }
    }

    /// <summary>Null if the file's bytes are plain already.</summary>
    public static DecodedStream? TryCreate(SourceStream file) => file.ContentEncoding is { } coding ? new(file, coding) : null;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected override async ValueTask<int> ReadCoreAsync(Memory<byte> buffer, CancellationToken cancellationToken)
    {
        var read = await _decoder.ReadAsync(buffer, cancellationToken);
        if (read > 0)
        {
            return read;
        }

        // Reading to the very end also lets the file report that it changed.
        var trailingBytes = await _file.ReadPastEndAsync(cancellationToken);
        if (trailingBytes > 0 || _gzip?.LastMemberLength > BytesRead)
        {
            throw Unsupported("has other data after its compressed part. Unpack files before joining them.");
        }

        return 0;
    }

    protected override void Disconnect() => _decoder.Dispose();

    protected override Failure Explain(Exception exception) => exception is InvalidDataException or InvalidOperationException
        ? Transient(Reason.Truncated, $"is compressed as {_coding}, but is cut short or corrupt after {BytesRead} plain bytes.")
        : base.Explain(exception);

    private TransferException Unsupported(string what) =>
        TransferException.Permanent(Stage.Source, Reason.Unsupported, $"{Address} {what}");

    /// <summary>Remembers the input's last four bytes, which in a gzip file are the plain length of its last member.</summary>
    /// <remarks>GZipStream silently drops what follows the last member. Such data is unlikely to end in a plausible length.</remarks>
    private sealed class GzipInput(Stream file) : ForwardStream
    {
        public uint LastMemberLength { get; private set; }

        [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
        public override async ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            var read = await file.ReadAsync(buffer, cancellationToken);
            var tailStart = Math.Max(0, read - sizeof(uint));
            foreach (var octet in buffer.Span[tailStart..read])
            {
                // Little-endian: each new byte becomes the highest.
                LastMemberLength = (LastMemberLength >> 8) | ((uint)octet << 24);
            }

            return read;
        }
    }
}
