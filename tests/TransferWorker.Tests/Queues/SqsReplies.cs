using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Tests.Queues;

/// <summary>Replies to ReceiveMessage, as text.</summary>
internal static class SqsReplies
{
    /// <summary>Every kind of escape and of character, and runs of backslashes before what looks like an escape.</summary>
    public const string AwkwardText = """a\"\\\/\b\f\n\r\t\u0041\u00e9é日本\ud83d\ude00😀\\\\u0041\\\ud83d\ude00\\ud83d\uD83D\uDE00\\\\\\z""";

    public static readonly string Full = Of(
        Message(AwkwardText + AwkwardText, """
            "Attributes": {"SentTimestamp": "1700000000123", "SenderId": "x", "ApproximateReceiveCount": "3", "MessageGroupId": "g\u00e9", "AWSTraceHeader": "Root=1-2"},
            "MessageAttributes": {
              "t\u00e9xt": {"StringValue": "\ud83d\ude00 \"q\"", "StringListValues": [], "DataType": "String"},
              "bytes": {"DataType": "Binary.png", "BinaryValue": "AP8\/+w=="},
              "count": {"DataType": "Number", "StringValue": "7", "BinaryValue": null}},
            """),
        Message("second", """ "New": {"Body": "no", "List": [{"MessageId": "no"}, [1.5e3, true, null]]}, "Attributes": null,"""));

    public static string Of(params IEnumerable<string> messages) => $$"""{"Messages": [{{string.Join(",\n", messages)}}]}""";

    public static string Message(string escapedBody, string members = "", string id = "id") =>
        $$"""{"Body": "{{escapedBody}}", {{members}} "MessageId": "{{id}}", "ReceiptHandle": "AQEB+\/=", "MD5OfBody": "{{Md5(Unescape(escapedBody))}}"}""";

    public static string Unescape(string text) => JsonSerializer.Deserialize<string>($"\"{text}\"")!;

#pragma warning disable CA5351 // SQS's own check.
    public static string Md5(string text) => Convert.ToHexStringLower(MD5.HashData(Encoding.UTF8.GetBytes(text)));
#pragma warning restore CA5351

    /// <summary>All that a message holds, in a form that can be compared.</summary>
    public static string Describe(QueueMessage message) => JsonSerializer.Serialize(new
    {
        message.Id,
        Body = message.ReadBody(),
        Receipt = message.ReadReceipt(),
        message.Sent,
        message.ReceiveCount,
        message.Group,
        Trace = Encoding.UTF8.GetString(message.Fields.Find(MessageField.AwsTraceHeader).Span),
        Attributes = message.ReadAttributes(),
    });
}
