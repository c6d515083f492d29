using Amazon.SQS.Model;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>Converts between the SDK's messages and ours.</summary>
internal static class SqsMessages
{
    public static SendMessageBatchRequestEntry Write(OutgoingMessage message, string entryId, bool toFifo) => new(entryId, message.Body)
    {
        MessageGroupId = message.GroupIn(toFifo),
        MessageDeduplicationId = toFifo ? message.DeduplicationId : null,
        MessageAttributes = WriteAttributes(message.Attributes),
    };

    public static MessageAttribute[] ReadAttributes(Dictionary<string, MessageAttributeValue>? attributes)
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
            read[next] = new MessageAttribute(name, value.DataType ?? "String", text);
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
