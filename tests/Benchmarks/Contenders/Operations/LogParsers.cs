using System.Buffers;
using System.IO.Compression;
using System.IO.Hashing;
using System.IO.Pipelines;
using System.Text.Encodings.Web;
using System.Text.Json;
using CsvHelper;
using nietras.SeparatedValues;
using TransferWorker.Actions.Sinks.Index.Bulk;
using TransferWorker.Actions.Sinks.Index.Logs;

namespace Benchmarks.Contenders.Operations;

/// <summary>Three ways from a folder of logs to the same JSON documents. Each call takes one file, and checks all its documents.</summary>
internal static class LogParsers
{
    private static readonly XxHash3 Documents = new();
    private static readonly ArrayBufferWriter<byte> Document = new();
    private static readonly Utf8JsonWriter Json = new(Document, new JsonWriterOptions { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping, SkipValidation = true });
    private static readonly JsonEncodedText Timestamp = JsonEncodedText.Encode("@timestamp");
    private static readonly JsonEncodedText UserAgent = JsonEncodedText.Encode("cs_user_agent");

    public static Operation Ours(Order order)
    {
        var columns = new ColumnChoice([Column.FromName("date"), Column.FromName("time"), Column.FromName("cs(User-Agent)")], NeedsTimestamp: true);
        return EachFile(order, async log =>
        {
            // The worker reads a local file in this way too.
            var pipe = PipeReader.Create(new BlockingReads(log), new StreamPipeReaderOptions(bufferSize: 64 * 1024));
            using var reader = new LogReader(pipe, columns, "", (line, problem) => throw new InvalidDataException($"Line {line}: {problem}"));
            while (await reader.FillAsync(default))
            {
                while (reader.TryReadRow())
                {
                    Documents.Append(reader.Document.Span);
                }
            }

            await pipe.CompleteAsync();
        });
    }

    public static Operation WithCsvHelper(Order order) => EachFile(order, log =>
    {
        using var csv = CsvReader.Create(log, new CsvReaderOptions { Separator = '\t', HasHeader = false, CommentPrefix = '#', Mode = CsvMode.NoEscape }, leaveOpen: true);
        while (csv.Read())
        {
            var record = new Record(csv.GetString(0), csv.GetString(1), csv.GetString(10));
            WriteDocument($"{record.Date}T{record.Time}Z", Uri.UnescapeDataString(record.UserAgent));
        }

        return default;
    });

    public static Operation WithSep(Order order) => EachFile(order, log =>
    {
        using var reader = Sep.New('\t').Reader(options => options with { HasHeader = false, DisableColCountCheck = true, DisableQuotesParsing = true }).From(new StreamReader(log, bufferSize: 16 * 1024));
        Span<char> time = stackalloc char[32], agent = stackalloc char[1024];
        foreach (var row in reader)
        {
            if (row.Span is not ['#', ..] && time.TryWrite($"{row[0].Span}T{row[1].Span}Z", out var timeLength) && Uri.TryUnescapeDataString(row[10].Span, agent, out var agentLength))
            {
                WriteDocument(time[..timeLength], agent[..agentLength]);
            }
        }

        return default;
    });

    public static Operation OurReplyCheck()
    {
        var (reply, items, bytes) = (new BulkReply(), new BulkItem[1000], new ReadOnlySequence<byte>(SuccessfulReply()));
        return _ =>
        {
            reply.Start(items);
            reply.Read(bytes, isFinal: true);
            return reply.IsComplete ? default : throw new InvalidDataException("The reply was not understood.");
        };
    }

    public static Operation DocumentReplyCheck()
    {
        var bytes = SuccessfulReply();
        return _ =>
        {
            using var reply = JsonDocument.Parse(bytes);
            return !reply.RootElement.GetProperty("errors").GetBoolean() ? default : throw new InvalidDataException("The reply was not understood.");
        };
    }

    private static byte[] SuccessfulReply() => JsonSerializer.SerializeToUtf8Bytes(new { errors = false, items = Enumerable.Repeat(new { create = new { status = 201 } }, 1000) });

    private static Operation EachFile(Order order, Func<Stream, ValueTask> parse)
    {
        var files = Directory.GetFiles(order.Source);
        return async number =>
        {
            var path = files[number % files.Length];
            using var file = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read, bufferSize: 0);
            using var unpacked = path.EndsWith(".gz", StringComparison.Ordinal) ? new GZipStream(file, CompressionMode.Decompress) : null;
            Documents.Reset();
            await parse(unpacked ?? (Stream)file);
            if ($"{Documents.GetCurrentHashAsUInt64()}" != Path.GetFileNameWithoutExtension(path))
            {
                throw new InvalidDataException($"{path} gave the wrong documents.");
            }
        };
    }

    private static void WriteDocument(ReadOnlySpan<char> time, ReadOnlySpan<char> agent)
    {
        Document.ResetWrittenCount();
        Json.Reset();
        Json.WriteStartObject();
        Json.WriteString(Timestamp, time);
        Json.WriteString(UserAgent, agent);
        Json.WriteEndObject();
        Json.Flush();
        Documents.Append(Document.WrittenSpan);
    }

    private sealed record Record(string Date, string Time, string UserAgent);

    private sealed class BlockingReads(Stream inner) : MemoryStream
    {
        public override ValueTask<int> ReadAsync(Memory<byte> buffer, CancellationToken cancellationToken = default) => new(inner.Read(buffer.Span));
    }
}
