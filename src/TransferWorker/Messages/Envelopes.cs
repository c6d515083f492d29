using System.Text;
using System.Text.Json;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Recognises what AWS wraps around a message, and takes it off.</summary>
internal static class Envelopes
{
    public const int MaxDepth = 8;

    private const int Type = 0, TopicArn = 1, Message = 2, MessageAttributes = 3, Event = 4, Records = 5, RecordSource = 6, Source = 7, DetailType = 8,
        PointerTag = 9, TaggedBucket = 10, TaggedKey = 11, BareBucket = 12, BareKey = 13;

    // No document has all of these, so the reader never stops early: it checks the whole body.
    private static readonly FieldStep[][] Marks = JsonFields.Paths(
        "Type", "TopicArn", "Message", "MessageAttributes", "Event", "Records", "Records[0].eventSource", "source", "detail-type",
        "[0]", "[1].s3BucketName", "[1].s3Key", "s3BucketName", "s3Key");

    public static bool IsPointerTag(ReadOnlySpan<byte> tag) =>
        tag.SequenceEqual("software.amazon.payloadoffloading.PayloadS3Pointer"u8) || tag.SequenceEqual("com.amazon.sqs.javamessaging.MessageS3Pointer"u8);

    /// <summary>Takes off every envelope that needs no download, and sets the content's kind.</summary>
    public static void Open(MessageContent content)
    {
        do
        {
            if (content.Depth > MaxDepth)
            {
                throw TransferException.BadMessage($"The message is inside more than {MaxDepth} envelopes. Look for a topic or a pointer that feeds itself.");
            }
        }
        while (OpenOne(content));
    }

    private static bool OpenOne(MessageContent content)
    {
        var json = content.Json;
        var fields = new JsonFields(json.Span, Marks, stackalloc JsonField[Marks.Length], content.IsPartial);
        content.IsJson = fields.IsValid;
        if (!fields.IsValid)
        {
            return false;
        }

        var isSns = fields.Is(Type, "Notification"u8) && fields.IsText(TopicArn) && fields.IsText(Message);
        var isNotification = fields.Raw(RecordSource).EndsWith(":s3"u8);
        if (content.IsPartial)
        {
            return isSns || isNotification ? throw TransferException.Permanent(Stage.Message, Reason.TooLarge, "An envelope stored as a pointer's payload may have 1 MiB.") : false;
        }

        if (isSns)
        {
            OpenSns(content, json.Span, fields);
            return true;
        }

        if (isNotification)
        {
            S3Event.ReadRecords(json[fields[Records].Start..], content.Events);
            content.Kind = ContentKind.S3Events;
        }
        else if (fields.Is(Source, "aws.s3"u8) && fields.IsText(DetailType))
        {
            content.Events.Add(S3Event.FromEventBridge(json));
            content.Kind = ContentKind.S3Events;
        }
        else if (fields.Is(Event, "s3:TestEvent"u8))
        {
            content.Kind = ContentKind.TestEvent;
        }
        else if (IsPointerTag(fields.Raw(PointerTag)))
        {
            Point(content, fields.Text(TaggedBucket), fields.Text(TaggedKey));
        }
        else if (fields.IsText(BareBucket) && (content.Message.FindAttribute("ExtendedPayloadSize") ?? content.Message.FindAttribute("SQSLargePayloadSize")) is not null
            && content.Pointer == default)
        {
            Point(content, fields.Text(BareBucket), fields.Text(BareKey));
        }

        return false;
    }

    private static void Point(MessageContent content, string? bucket, string? key)
    {
        content.Pointer = bucket is not null && key is not null
            ? new S3Location(bucket, key)
            : throw TransferException.BadMessage("The extended-client pointer lacks s3BucketName or s3Key.");
        content.Kind = ContentKind.Pointer;
    }

    private static void OpenSns(MessageContent content, ReadOnlySpan<byte> json, scoped JsonFields fields)
    {
        try
        {
            if (fields[MessageAttributes].Type == JsonTokenType.StartObject)
            {
                ReadSnsAttributes(new Utf8JsonReader(json[fields[MessageAttributes].Start..]), content.Attributes);
            }

            var message = new Utf8JsonReader(json.Slice(fields[Message].Start, fields[Message].Length + 2));
            message.Read();
            var inner = content.ReserveInner(fields[Message].Length);
            content.Enter(inner[..message.CopyString(inner.Span)]);
        }
        catch (InvalidOperationException)
        {
            throw TransferException.BadMessage("The SNS envelope holds text that is not valid Unicode.");
        }
    }

    /// <summary>Reads <c>{"name": {"Type": "String", "Value": "…"}}</c>.</summary>
    private static void ReadSnsAttributes(Utf8JsonReader reader, List<KeyValuePair<string, string>> attributes)
    {
        var name = "";
        reader.Read();
        while (reader.Read() && reader.CurrentDepth > 0)
        {
            if (reader is { TokenType: JsonTokenType.PropertyName, CurrentDepth: 1 })
            {
                name = reader.GetString()!;
            }
            else if (reader is { TokenType: JsonTokenType.PropertyName, CurrentDepth: 2 } && Ascii.EqualsIgnoreCase(reader.ValueSpan, "Value"u8)
                && reader.Read() && reader.TokenType == JsonTokenType.String)
            {
                attributes.Add(new(name, reader.GetString()!));
            }
        }
    }
}
