using System.Globalization;
using Amazon.SQS.Model;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>Converts between the SDK's messages and ours.</summary>
internal static class SqsMessages
{
    public static QueueMessage Read(Message message) => new()
    {
        Id = message.MessageId,
        Body = message.Body ?? "",
        Receipt = message.ReceiptHandle,
        Sent = ReadNumber(message, "SentTimestamp") is { } sent ? DateTimeOffset.FromUnixTimeMilliseconds(sent) : default,
        ReceiveCount = (int)(ReadNumber(message, "ApproximateReceiveCount") ?? 1),
        Group = message.Attributes?.GetValueOrDefault("MessageGroupId"),
        AwsTraceHeader = message.Attributes?.GetValueOrDefault("AWSTraceHeader"),
        Attributes = ReadAttributes(message.MessageAttributes),
    };

    public static SendMessageBatchRequestEntry Write(OutgoingMessage message, string entryId, bool toFifo) => new(entryId, message.Body)
    {
        MessageGroupId = message.GroupIn(toFifo),
        MessageDeduplicationId = toFifo ? message.DeduplicationId : null,
        MessageAttributes = WriteAttributes(message.Attributes),
    };

    private static long? ReadNumber(Message message, string name)
    {
        var text = message.Attributes?.GetValueOrDefault(name);
        return long.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out var number) ? number : null;
    }

    private static MessageAttribute[] ReadAttributes(Dictionary<string, MessageAttributeValue>? attributes)
    {
        if (attributes is not { Count: > 0 })
        {
            return [];
        }

        var read = new MessageAttribute[attributes.Count];
        var next = 0;
        foreach (var (name, value) in attributes)
        {
            var text = value.StringValue ?? Convert.ToBase64String(value.BinaryValue?.ToArray() ?? []);
            read[next] = new MessageAttribute(name, value.DataType, text);
            next++;
        }

        return read;
    }

    private static Dictionary<string, MessageAttributeValue>? WriteAttributes(MessageAttribute[] attributes)
    {
        if (attributes.Length == 0)
        {
            return null;
        }

        var written = new Dictionary<string, MessageAttributeValue>(attributes.Length);
        foreach (var attribute in attributes)
        {
            var value = new MessageAttributeValue { DataType = attribute.Type };
            if (attribute.IsBinary())
            {
                value.BinaryValue = new MemoryStream(Convert.FromBase64String(attribute.Value));
            }
            else
            {
                value.StringValue = attribute.Value;
            }

            written.Add(attribute.Name, value);
        }

        return written;
    }
}
