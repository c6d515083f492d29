using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Reads S3's notifications, and its events on EventBridge.</summary>
internal static class S3EventReader
{
    // Positions in both sets of fields.
    private const int Name = 0;
    private const int Bucket = 1;
    private const int Key = 2;
    private const int Version = 3;
    private const int Size = 4;

    private static readonly JsonFieldSet RecordFields =
        new("eventName", "s3.bucket.name", "s3.object.key", "s3.object.versionId", "s3.object.size");

    private static readonly JsonFieldSet EventBridgeFields =
        new("detail-type", "detail.bucket.name", "detail.object.key", "detail.object.version-id", "detail.object.size");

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

    public static S3Event ReadEventBridge(ReadOnlyMemory<byte> json) => Read(json, isFromEventBridge: true);

    private static S3Event Read(ReadOnlyMemory<byte> json, bool isFromEventBridge)
    {
        var set = isFromEventBridge ? EventBridgeFields : RecordFields;
        var fields = new JsonFields(json.Span, set, stackalloc JsonField[set.Count]);
        var version = fields.GetText(Version);
        return new S3Event
        {
            Json = json,
            AnnouncesObject = isFromEventBridge ? fields.HasValue(Name, "Object Created"u8) : MayBeCreation(fields),
            Bucket = fields.GetText(Bucket),
            RawKey = fields.GetText(Key),
            VersionId = version is "" or "null" ? null : version,
            HasBytes = fields.GetText(Size) is not (null or "0"),
            IsFromEventBridge = isFromEventBridge,
        };
    }

    private static bool MayBeCreation(scoped JsonFields record)
    {
        // A record without a name is not known to ask for nothing, so it must not be dropped as if it did.
        if (!record.IsString(Name))
        {
            return true;
        }

        // MinIO puts "s3:" first, and files changes of tags, retention and legal hold under creation.
        var name = record.GetRaw(Name);
        if (name.StartsWith("s3:"u8))
        {
            name = name["s3:".Length..];
        }

        if (name.EndsWith("Tagging"u8) || name.EndsWith("Retention"u8) || name.EndsWith("LegalHold"u8))
        {
            return false;
        }

        var prefix = "ObjectCreated:"u8;
        return name.Length >= prefix.Length && Ascii.EqualsIgnoreCase(name[..prefix.Length], prefix);
    }
}
