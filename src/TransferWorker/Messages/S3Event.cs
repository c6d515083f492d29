using System.Net;
using System.Text;
using System.Text.Json;
using Storage.Core.Keys;

namespace TransferWorker.Messages;

/// <summary>How a route reads the keys in S3 events.</summary>
internal enum EventKeys
{
    /// <summary>Form-decoded. AWS does not say how EventBridge writes keys, so there the raw key is tried second.</summary>
    Auto,
    Encoded,
    Raw,
}

/// <summary>One record of an S3 notification, or an EventBridge event from S3.</summary>
/// <param name="Json">The record itself, which the route's templates read.</param>
/// <param name="AnnouncesObject">False for deletions, lifecycle and replication events, and the like.</param>
/// <param name="Bucket">The bucket's name, if the record has one.</param>
/// <param name="RawKey">The key as the event spells it.</param>
/// <param name="VersionId">The version to read, if the event names one.</param>
/// <param name="IsFromEventBridge">Whether the key's encoding is in doubt.</param>
internal readonly record struct S3Event(ReadOnlyMemory<byte> Json, bool AnnouncesObject, string? Bucket, string? RawKey, string? VersionId, bool IsFromEventBridge)
{
    private const int Name = 0, BucketName = 1, Key = 2, Version = 3, Size = 4;

    private static readonly FieldStep[][] RecordFields = JsonFields.Paths("eventName", "s3.bucket.name", "s3.object.key", "s3.object.versionId", "s3.object.size");
    private static readonly FieldStep[][] EventBridgeFields = JsonFields.Paths("detail-type", "detail.bucket.name", "detail.object.key", "detail.object.version-id", "detail.object.size");

    public bool HasBytes { get; private init; }

    /// <summary>Reads the array that <paramref name="records"/> starts with.</summary>
    public static void ReadRecords(ReadOnlyMemory<byte> records, List<S3Event> events)
    {
        var reader = new Utf8JsonReader(records.Span);
        reader.Read();
        while (reader.Read() && reader.CurrentDepth > 0)
        {
            var start = (int)reader.TokenStartIndex;
            reader.Skip();
            events.Add(Read(records[start..(int)reader.BytesConsumed], isFromEventBridge: false));
        }
    }

    public static S3Event FromEventBridge(ReadOnlyMemory<byte> json) => Read(json, isFromEventBridge: true);

    public string? KeyAs(EventKeys keys) => keys == EventKeys.Raw ? RawKey : WebUtility.UrlDecode(RawKey);

    private static S3Event Read(ReadOnlyMemory<byte> json, bool isFromEventBridge)
    {
        var fields = new JsonFields(json.Span, isFromEventBridge ? EventBridgeFields : RecordFields, stackalloc JsonField[RecordFields.Length]);

        // A record without a name is not known to ask for nothing, so it must not be dropped as if it did.
        var announces = isFromEventBridge ? fields.Is(Name, "Object Created"u8) : !fields.IsText(Name) || IsCreation(fields.Raw(Name));
        var version = fields.Text(Version);
        return new S3Event(json, announces, fields.Text(BucketName), fields.Text(Key), version is "" or "null" ? null : version, isFromEventBridge)
        {
            HasBytes = fields.Text(Size) is not (null or "0"),
        };
    }

    // MinIO puts "s3:" first, and files changes of tags, retention and legal hold under creation.
    private static bool IsCreation(ReadOnlySpan<byte> name)
    {
        name = name.StartsWith("s3:"u8) ? name[3..] : name;
        var prefix = "ObjectCreated:"u8;
        return name.Length >= prefix.Length && Ascii.EqualsIgnoreCase(name[..prefix.Length], prefix)
            && !name.EndsWith("Tagging"u8) && !name.EndsWith("Retention"u8) && !name.EndsWith("LegalHold"u8);
    }
}
