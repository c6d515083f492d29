using System.Text.Json;

namespace Testing.Worker;

/// <summary>Message bodies in the shapes AWS gives them.</summary>
public static class Bodies
{
    public static string Url(string url) => JsonSerializer.Serialize(new { url });

    public static string Sns(string message) => JsonSerializer.Serialize(new
    {
        Type = "Notification",
        TopicArn = "arn:aws:sns:us-east-1:123456789012:topic",
        Message = message,
        MessageAttributes = new { tenant = new { Type = "String", Value = "acme" } },
    });

    public static object Record(object bucket, string key, string? versionId = null, string eventName = "ObjectCreated:Put", string eventSource = "aws:s3") =>
        new { eventVersion = "2.9", eventSource, eventName, eventTime = "2026-01-02T03:04:05Z", s3 = new { bucket = new { name = $"{bucket}" }, @object = new { key, size = key.EndsWith('/') || key.EndsWith("%2F", StringComparison.Ordinal) ? "0" : "5", versionId } } };

    public static string S3Event(params object[] records) => JsonSerializer.Serialize(new { Records = records });

    public static string EventBridge(object bucket, string key) => JsonSerializer.Serialize(new Dictionary<string, object>
    {
        ["source"] = "aws.s3",
        ["detail-type"] = "Object Created",
        ["detail"] = new { bucket = new { name = $"{bucket}" }, @object = new { key } },
    });

    public static string LargePayload(object bucket, string key, string tag = "software.amazon.payloadoffloading.PayloadS3Pointer") =>
        JsonSerializer.Serialize(new object[] { tag, new { s3BucketName = $"{bucket}", s3Key = key } });
}
