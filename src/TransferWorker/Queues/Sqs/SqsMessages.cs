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
        Sent = Number(message, "SentTimestamp") is { } sent ? DateTimeOffset.FromUnixTimeMilliseconds(sent) : default,
        ReceiveCount = (int)(Number(message, "ApproximateReceiveCount") ?? 1),
        Group = message.Attributes?.GetValueOrDefault("MessageGroupId"),
        AwsTraceHeader = message.Attributes?.GetValueOrDefault("AWSTraceHeader"),
        Attributes = ReadAttributes(message.MessageAttributes),
    };

    public static SendMessageBatchRequestEntry Write(OutgoingMessage message, string entryId, bool toFifo) => new(entryId, message.Body)
    {
        MessageGroupId = toFifo ? message.Group : null,
        MessageDeduplicationId = toFifo ? message.DeduplicationId : null,
        MessageAttributes = message.Attributes.Length == 0 ? null : message.Attributes.ToDictionary(
            attribute => attribute.Name,
            attribute => attribute.IsBinary()
                ? new MessageAttributeValue { DataType = attribute.Type, BinaryValue = new MemoryStream(Convert.FromBase64String(attribute.Value)) }
                : new MessageAttributeValue { DataType = attribute.Type, StringValue = attribute.Value }),
    };

    private static long? Number(Message message, string name) =>
        long.TryParse(message.Attributes?.GetValueOrDefault(name), NumberStyles.None, CultureInfo.InvariantCulture, out var number) ? number : null;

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
            read[next++] = new MessageAttribute(name, value.DataType, value.StringValue ?? Convert.ToBase64String(value.BinaryValue?.ToArray() ?? []));
        }

        return read;
    }
}
