using System.Net;
using System.Text.Json;
using Amazon.Runtime;
using Amazon.SQS;
using Amazon.SQS.Model;
using Storage.Common;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Reads a reply that is not a success, into the exception that the SDK would throw.</summary>
internal static class SqsRefusal
{
    private const int MaxLength = 16 * 1024;

    public static async Task<AmazonServiceException> ReadAsync(HttpResponseMessage response, CancellationToken cancellationToken)
    {
        var body = new byte[Math.Min(response.Content.Headers.ContentLength ?? MaxLength, MaxLength)];
        var stream = await response.Content.ReadAsStreamAsync(cancellationToken);
        var length = await stream.ReadAtLeastAsync(body, body.Length, throwOnEndOfStream: false, cancellationToken);
        var members = ReadMembers(body.AsMemory(0, length));

        // As in "com.amazonaws.sqs#QueueDoesNotExist", and in the header "AWS.SimpleQueueService.NonExistentQueue;Sender".
        var type = (response.RawHeader("x-amzn-ErrorType")?.Split(':')[0] ?? members.GetValueOrDefault("__type"))?.Split('#')[^1];
        var code = response.RawHeader("x-amzn-query-error")?.Split(';')[0] ?? type;
        var message = members.GetValueOrDefault("message") ?? $"The reply was {(int)response.StatusCode}, and gave no reason.";
        return Create(type, code, message, response.StatusCode);
    }

    private static AmazonSQSException Create(string? type, string? code, string message, HttpStatusCode status)
    {
        var refusal = type switch
        {
            "QueueDoesNotExist" => new QueueDoesNotExistException(message),
            "BatchRequestTooLong" => new BatchRequestTooLongException(message),
            "InvalidMessageContents" => new InvalidMessageContentsException(message),
            _ => new AmazonSQSException(message),
        };
        refusal.ErrorCode = code;
        refusal.StatusCode = status;
        return refusal;
    }

    private static Dictionary<string, string> ReadMembers(ReadOnlyMemory<byte> body)
    {
        Dictionary<string, string> members = new(StringComparer.OrdinalIgnoreCase);
        try
        {
            using var document = JsonDocument.Parse(body);
            foreach (var member in document.RootElement.EnumerateObject().Where(member => member.Value.ValueKind == JsonValueKind.String))
            {
                members[member.Name] = member.Value.ToString();
            }
        }
        catch (Exception failure) when (failure is JsonException or InvalidOperationException)
        {
            // A proxy's page has only its status to give.
        }

        return members;
    }
}
