using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;
using TransferWorker.Model;
using TransferWorker.Stores;
using TransferWorker.Stores.S3;

namespace TransferWorker.Actions.After;

/// <summary>What one event says.</summary>
/// <param name="Id">The same whenever the event is repeated.</param>
/// <param name="Type">One of <see cref="EventWriter"/>'s.</param>
/// <param name="MessageId">Null for a batch.</param>
/// <param name="Report">Its fields, objects and failures.</param>
internal sealed record TransferEvent(string Id, string Type, string? MessageId, Report Report)
{
    /// <summary>Set for a batch.</summary>
    public int? Rows { get; init; }
}

/// <summary>Writes events as CloudEvents 1.0 in JSON. See docs/events.md. One instance serves one event after another.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The writer holds nothing but its buffer.")]
internal sealed class EventWriter(string route, Destination? destination)
{
    public const string StoredType = "transfer.stored";
    public const string FailedType = "transfer.failed";
    public const string SourcePrefix = "transfer-worker/";

    /// <summary>What every SQS queue takes unless its limit was lowered.</summary>
    public const int MaxSize = 256 * 1024;

    private const int MaxKeptSize = 32 * 1024;

    // Room for the entry that passes a list's limit, and for the totals.
    private const int Margin = 32 * 1024;

    private static readonly JsonWriterOptions Options = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    private readonly string _source = SourcePrefix + route;
    private readonly string? _bucket = (destination as S3Destination)?.Bucket;
    private readonly Utf8JsonWriter _json = new(Stream.Null, Options);
    private ArrayBufferWriter<byte> _buffer = new();

    private long Length => _json.BytesCommitted + _json.BytesPending;

    /// <summary>With <paramref name="isBrief"/> it lists nothing, for a queue that has refused the whole event.</summary>
    public string Write(TransferEvent told, DateTimeOffset time, bool isBrief)
    {
        told.Report.SortFailuresAndDropped();
        var objects = told.Report.ListObjects();
        var fits = !isBrief && told.Report.ListsAll && TryWrite(told, objects, time, isTruncated: false, MaxSize);
        if (!fits)
        {
            TryWrite(told, objects, time, isTruncated: true, isBrief ? 0 : MaxSize - Margin);
        }

        var text = Encoding.UTF8.GetString(_buffer.WrittenSpan);
        if (_buffer.Capacity > MaxKeptSize)
        {
            _buffer = new();
            _json.Reset(_buffer);
        }

        return text;
    }

    /// <summary>Lists entries until the event has <paramref name="listLimit"/> bytes. Returns whether it fits a queue.</summary>
    private bool TryWrite(TransferEvent told, ReportedObject[] objects, DateTimeOffset time, bool isTruncated, int listLimit)
    {
        _buffer.ResetWrittenCount();
        _json.Reset(_buffer);
        _json.WriteStartObject();
        _json.WriteString("specversion"u8, "1.0"u8);
        _json.WriteString("id"u8, told.Id);
        _json.WriteString("source"u8, _source);
        _json.WriteString("type"u8, told.Type);
        _json.WriteString("time"u8, time.UtcDateTime);
        _json.WriteStartObject("data"u8);
        WriteIfSet("message"u8, told.MessageId);
        WriteFields(told.Report.Fields);

        // Where room is short, failures have up to half of it.
        WriteObjects(objects, told.Rows, isTruncated && told.Report.Failures.Count > 0 ? listLimit / 2 : listLimit);
        WriteFailures(told.Report.Failures, listLimit);
        WriteDropped(told.Report.Dropped, listLimit);
        WriteIfSet("rows"u8, told.Rows);
        if (isTruncated)
        {
            WriteTotals(told.Report);
        }

        _json.WriteEndObject();
        _json.WriteEndObject();
        _json.Flush();
        return Length <= MaxSize;
    }

    private void WriteFields(KeyValuePair<string, string>[] fields)
    {
        _json.WriteStartObject("fields"u8);
        foreach (var (name, value) in fields)
        {
            _json.WriteString(name, value);
        }

        _json.WriteEndObject();
    }

    private void WriteObjects(ReportedObject[] objects, int? rows, int limit)
    {
        _json.WriteStartArray("objects"u8);
        for (var i = 0; i < objects.Length && Length < limit; i++)
        {
            var (origin, written) = objects[i];
            StartEntry(origin);
            WriteIfSet("bucket"u8, _bucket);
            WriteIfSet("key"u8, written.Key);
            _json.WriteString("outcome"u8, written.Result.Outcome == Outcome.Stored ? "stored"u8 : "skipped"u8);
            WriteIfSet("size"u8, written.Size);
            WriteIfSet("contentType"u8, written.ContentType);
            WriteIfSet("rendition"u8, written.Rendition);
            WriteIfSet("width"u8, written.Width);
            WriteIfSet("height"u8, written.Height);
            WriteIfSet("rows"u8, rows);
            _json.WriteEndObject();
        }

        _json.WriteEndArray();
    }

    private void WriteFailures(List<ReportedFailure> failures, int limit)
    {
        _json.WriteStartArray("failures"u8);
        for (var i = 0; i < failures.Count && Length < limit; i++)
        {
            StartEntry(failures[i].Origin);
            _json.WriteString("failure"u8, failures[i].Failure.Label);
            _json.WriteString("detail"u8, failures[i].Failure.Detail);
            _json.WriteEndObject();
        }

        _json.WriteEndArray();
    }

    private void WriteDropped(List<Origin> dropped, int limit)
    {
        if (dropped.Count == 0)
        {
            return;
        }

        _json.WriteStartArray("dropped"u8);
        for (var i = 0; i < dropped.Count && Length < limit; i++)
        {
            StartEntry(dropped[i]);
            _json.WriteEndObject();
        }

        _json.WriteEndArray();
    }

    private void WriteTotals(Report report)
    {
        _json.WriteBoolean("truncated"u8, true);
        _json.WriteStartObject("totals"u8);
        _json.WriteNumber("objects"u8, report.ObjectCount);
        _json.WriteNumber("bytes"u8, report.CountBytes());
        _json.WriteNumber("failures"u8, report.FailureCount);
        _json.WriteNumber("dropped"u8, report.DroppedCount);
        _json.WriteEndObject();
    }

    private void StartEntry(Origin origin)
    {
        _json.WriteStartObject();
        WriteIfSet("index"u8, origin.Index);
        WriteIfSet("source"u8, origin.Source);
    }

    private void WriteIfSet(ReadOnlySpan<byte> name, string? value)
    {
        if (value is not null)
        {
            _json.WriteString(name, value);
        }
    }

    private void WriteIfSet(ReadOnlySpan<byte> name, long? value)
    {
        if (value is not null)
        {
            _json.WriteNumber(name, value.Value);
        }
    }
}
