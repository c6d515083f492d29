using System.IO.Pipelines;
using System.Text;
using Storage.Core.Buffers;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>A log's bytes as UTF-8, whatever it was packed or saved as. The bytes decide that, not the file's name.</summary>
internal sealed class PlainLog : IDisposable
{
    // A gzipped file may be gzipped again on its way.
    private const int MostLayers = 3;

    private readonly List<Stream> _layers = [];

    public PipeReader Pipe { get; private set; } = null!;

    public async Task OpenAsync(SourceStream file, long mostBytes, CancellationToken cancellationToken)
    {
        var (head, coding) = (ReadOnlyMemory<byte>.Empty, file.ContentEncoding is "gzip" or "x-gzip" ? null : file.ContentEncoding);
        while (_layers.Count < MostLayers && (coding is not null || (head = await file.PeekAsync(new byte[4], cancellationToken)).Span is [0x1F, 0x8B, ..]))
        {
            _layers.Add(file = new DecodedStream(file, coding ?? "gzip") { MaxSize = mostBytes, SizeSetting = "MaxLogSize" });
            coding = null;
        }

        var encoding = head.Span switch
        {
            [(byte)'P', (byte)'A', (byte)'R', (byte)'1'] => throw LogLayout.Unsupported("It is Parquet. Have CloudFront write w3c, plain or JSON."),
            [0xFF, 0xFE, ..] => Encoding.Unicode,
            [0xFE, 0xFF, ..] => Encoding.BigEndianUnicode,
            _ => null,
        };
        _layers.Add(encoding is null ? file : Encoding.CreateTranscodingStream(file, encoding, Encoding.UTF8, leaveOpen: true));
        Pipe = PipeReader.Create(_layers[^1], new StreamPipeReaderOptions(bufferSize: Block.Size, leaveOpen: true));
    }

    public void Dispose()
    {
        Pipe?.Complete();
        _layers.ForEach(layer => layer.Dispose());
    }
}
