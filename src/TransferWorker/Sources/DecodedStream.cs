using System.IO.Compression;
using TransferWorker.Pipeline;

namespace TransferWorker.Sources;

/// <summary>A compressed file's plain bytes, under the same size limit. It leaves the file open.</summary>
internal sealed class DecodedStream : SourceStream
{
    private readonly string _coding;
    private readonly Stream _decoder;

    public DecodedStream(SourceStream file, string coding)
        : base(file.Address, file.Settings, file.Clock)
    {
        (_coding, ContentType, MaxSize) = (coding, file.ContentType, file.MaxSize);
        _decoder = coding switch
        {
            "gzip" or "x-gzip" => new GZipStream(file, CompressionMode.Decompress, leaveOpen: true),
            "br" => new BrotliStream(file, CompressionMode.Decompress, leaveOpen: true),
            "deflate" => new ZLibStream(file, CompressionMode.Decompress, leaveOpen: true),
            _ => throw Failure.Permanent(Stage.Source, Reason.Unsupported, $"{Address} is sent as '{coding}', which cannot be decoded here. Only a plain transfer to S3 can keep it."),
        };
    }

    protected override bool WatchesSpeed => false;

    protected override ValueTask<int> ReadSomeAsync(Memory<byte> buffer, CancellationToken cancellationToken) => _decoder.ReadAsync(buffer, cancellationToken);

    protected override void Disconnect() => _decoder.Dispose();

    protected override Failure Explain(Exception exception) => exception is InvalidDataException or InvalidOperationException
        ? Transient(Reason.Truncated, $"is compressed as {_coding}, but is cut short or corrupt after {BytesRead} plain bytes.")
        : base.Explain(exception);
}
