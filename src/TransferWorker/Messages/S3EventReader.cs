using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Reads S3's notifications, and its own and CloudTrail's events on EventBridge.</summary>
internal static class S3EventReader
{
    // Positions in the sets of fields. The first four are in all of them.
    private const int Name = 0;
    private const int Bucket = 1;
    private const int Key = 2;
    private const int Version = 3;
    private const int Size = 4;
    private const int ETag = 5;
    private const int ErrorCode = 4;

    private static readonly JsonFieldSet RecordFields =
        new("eventName", "s3.bucket.name", "s3.object.key", "s3.object.versionId", "s3.object.size");

    private static readonly JsonFieldSet EventBridgeFields = new(
        "detail-type", "detail.bucket.name", "detail.object.key", "detail.object.version-id", "detail.object.size", "detail.object.etag");

    private static readonly JsonFieldSet CloudTrailFields = new(
        "detail.eventName",
        "detail.requestParameters.bucketName",
        "detail.requestParameters.key",
        "detail.responseElements.x-amz-version-id",
        "detail.errorCode");

    /// <summary>Reads the array that <paramref name="records"/> starts with.</summary>
    public static void ReadRecords(ReadOnlyMemory<byte> records, List<S3Event> events)
    {
        var reader = new Utf8JsonReader(records.Span);
        reader.Read();
        while (reader.Read() && reader.CurrentDepth > 0)
        {
            var start = (int)reader.TokenStartIndex;
            reader.Skip();
            events.Add(ReadRecord(records[start..(int)reader.BytesConsumed]));
        }
    }

    public static S3Event ReadEventBridge(ReadOnlyMemory<byte> json)
    {
        var fields = new JsonFields(json.Span, EventBridgeFields, stackalloc JsonField[EventBridgeFields.Count]);
        if (fields.HasValue(Name, "AWS API Call via CloudTrail"u8))
        {
            return ReadCloudTrail(json);
        }

        var kind = S3EventNames.OfEventBridge(fields.GetRaw(Name));
        return Read(json, fields, kind, KeyEncoding.Unknown) with { Size = fields.GetInteger(Size), ETag = fields.GetText(ETag) };
    }

    private static S3Event ReadRecord(ReadOnlyMemory<byte> json)
    {
        var fields = new JsonFields(json.Span, RecordFields, stackalloc JsonField[RecordFields.Count]);

        // Some stores leave the name out. Such a record names an object, and is not known to ask for nothing.
        var kind = fields.IsString(Name) ? S3EventNames.OfNotification(fields.GetRaw(Name)) : S3EventKind.Created;
        return Read(json, fields, kind, KeyEncoding.Form) with { Size = fields.GetInteger(Size) };
    }

    private static S3Event ReadCloudTrail(ReadOnlyMemory<byte> json)
    {
        var fields = new JsonFields(json.Span, CloudTrailFields, stackalloc JsonField[CloudTrailFields.Count]);
        var wasRefused = !fields.GetRaw(ErrorCode).IsEmpty;
        var kind = wasRefused ? S3EventKind.AsksNothing : S3EventNames.OfApiCall(fields.GetRaw(Name));
        var call = Read(json, fields, kind, KeyEncoding.None);

        // A read of a route's output is not the route's own doing, and must not look like a loop.
        return kind == S3EventKind.Created ? call : call with { Bucket = null, RawKey = null };
    }

    private static S3Event Read(ReadOnlyMemory<byte> json, scoped JsonFields fields, S3EventKind kind, KeyEncoding keyEncoding)
    {
        var version = fields.GetText(Version);
        return new S3Event
        {
            Json = json,
            Kind = kind,
            Bucket = fields.GetText(Bucket),
            RawKey = fields.GetText(Key),
            KeyEncoding = keyEncoding,
            VersionId = version is "" or "null" ? null : version,
        };
    }
}
