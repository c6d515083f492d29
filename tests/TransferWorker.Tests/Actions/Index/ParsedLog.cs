using System.IO.Pipelines;
using System.Text;
using System.Text.Json.Nodes;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Index.Logs;

namespace TransferWorker.Tests.Actions.Index;

/// <summary>All that the reader makes of some bytes, which it gets in reads that end at the given places.</summary>
internal sealed class ParsedLog
{
    public List<JsonNode> Documents { get; } = [];

    public List<UInt128> Ids { get; } = [];

    public List<long> MalformedLines { get; } = [];

    public static Task<ParsedLog> OfAsync(string text, params string[] columns) => OfAsync(Encoding.UTF8.GetBytes(text), [], columns);

    public static async Task<ParsedLog> OfAsync(byte[] bytes, IEnumerable<int> cuts, params string[] columns)
    {
        var (log, pipe) = (new ParsedLog(), PipeReader.Create(new Pieces(bytes, new Queue<int>(cuts))));
        using var reader = new LogReader(pipe, new ColumnChoice(Array.ConvertAll(columns, Column.FromName), NeedsTimestamp: false), "s3://logs/a.gz", (line, _) => log.MalformedLines.Add(line));
        while (await reader.FillAsync(default))
        {
            while (reader.TryReadRow())
            {
                log.Documents.Add(JsonNode.Parse(new UTF8Encoding(false, throwOnInvalidBytes: true).GetString(reader.Document.Span))!);
                log.Ids.Add(reader.Id);
            }
        }

        return log;
    }

    public override string ToString() => $"{string.Join('\n', Documents.Select(document => document.ToJsonString()))}\nmalformed: {string.Join(',', MalformedLines)}";

    private sealed class Pieces(byte[] bytes, Queue<int> cuts) : ForwardStream
    {
        private int _at;

        public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default)
        {
            var count = Math.Min(buffer.Length, (cuts.TryDequeue(out var cut) ? cut : bytes.Length) - _at);
            bytes.AsSpan(_at, count).CopyTo(buffer.Span);
            _at += count;
            return new(count);
        }
    }
}
