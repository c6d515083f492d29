using System.Text.Json;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>The places in a reply to <c>ReceiveMessage</c>.</summary>
internal enum ReceiveMember : byte
{
    Unknown,
    Reply,
    Messages,
    Message,
    Id,
    Receipt,
    Body,
    BodyMd5,
    SystemAttributes,
    Sent,
    ReceiveCount,
    Group,
    AwsTraceHeader,
    Attributes,
    Attribute,
    AttributeType,
    AttributeValue,
}

internal static class ReceiveMembers
{
    /// <summary>What the reader's current name stands for, inside <paramref name="parent"/>.</summary>
    public static ReceiveMember Identify(ReceiveMember parent, ref Utf8JsonReader name) => parent switch
    {
        ReceiveMember.Reply when name.ValueTextEquals("Messages"u8) => ReceiveMember.Messages,
        ReceiveMember.Message when name.ValueTextEquals("MessageId"u8) => ReceiveMember.Id,
        ReceiveMember.Message when name.ValueTextEquals("ReceiptHandle"u8) => ReceiveMember.Receipt,
        ReceiveMember.Message when name.ValueTextEquals("Body"u8) => ReceiveMember.Body,
        ReceiveMember.Message when name.ValueTextEquals("MD5OfBody"u8) => ReceiveMember.BodyMd5,
        ReceiveMember.Message when name.ValueTextEquals("Attributes"u8) => ReceiveMember.SystemAttributes,
        ReceiveMember.Message when name.ValueTextEquals("MessageAttributes"u8) => ReceiveMember.Attributes,
        ReceiveMember.SystemAttributes when name.ValueTextEquals("SentTimestamp"u8) => ReceiveMember.Sent,
        ReceiveMember.SystemAttributes when name.ValueTextEquals("ApproximateReceiveCount"u8) => ReceiveMember.ReceiveCount,
        ReceiveMember.SystemAttributes when name.ValueTextEquals("MessageGroupId"u8) => ReceiveMember.Group,
        ReceiveMember.SystemAttributes when name.ValueTextEquals("AWSTraceHeader"u8) => ReceiveMember.AwsTraceHeader,
        ReceiveMember.Attributes => ReceiveMember.Attribute,
        ReceiveMember.Attribute when name.ValueTextEquals("DataType"u8) => ReceiveMember.AttributeType,
        ReceiveMember.Attribute when name.ValueTextEquals("StringValue"u8) => ReceiveMember.AttributeValue,
        ReceiveMember.Attribute when name.ValueTextEquals("BinaryValue"u8) => ReceiveMember.AttributeValue,
        _ => ReceiveMember.Unknown,
    };
}
