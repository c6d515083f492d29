using System.Diagnostics;
using System.Globalization;
using System.Security.Cryptography;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;

namespace Benchmarks.Servers;

/// <summary>The calls of SQS's JSON protocol that a healthy worker makes. Each message is delivered once.</summary>
internal sealed class StandInQueue(IEnumerable<string> bodies)
{
    // Polls are empty only at the end, where a whole long poll would hold up the worker's shutdown.
    private static readonly TimeSpan EmptyPollWait = TimeSpan.FromMilliseconds(100);
    private static readonly JsonSerializerOptions ShortEscapes = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    // Written beforehand, so that a receive only copies.
    private readonly byte[][] _messages = [.. bodies.Select(Describe)];
    private readonly HashSet<int> _deleted = [];
    private readonly Lock _lock = new();
    private int _delivered;

    /// <summary>When each message was deleted, in that order, as <see cref="Stopwatch"/> timestamps.</summary>
    public List<long> DeletedAt { get; } = [];

    public int Count => _messages.Length - DeletedAt.Count;

    public async ValueTask AnswerAsync(string? action, JsonElement request, Utf8JsonWriter reply)
    {
        reply.WriteStartObject();
        switch (action)
        {
            case "AmazonSQS.ReceiveMessage":
                if (!TryDeliver(request.GetProperty("MaxNumberOfMessages").GetInt32(), reply))
                {
                    await Task.Delay(EmptyPollWait);
                }

                break;
            case "AmazonSQS.DeleteMessageBatch":
                Confirm(request, reply, deletes: true);
                break;
            case "AmazonSQS.ChangeMessageVisibilityBatch":
                Confirm(request, reply, deletes: false);
                break;
            default:
                throw new NotSupportedException($"The stand-in queue has no {action}.");
        }

        reply.WriteEndObject();
    }

    private static byte[] Describe(string body, int number) => JsonSerializer.SerializeToUtf8Bytes(new
    {
        MessageId = Guid.NewGuid(),
        ReceiptHandle = $"{number}",
        MD5OfBody = Convert.ToHexStringLower(CryptographicOperations.HashData(HashAlgorithmName.MD5, Encoding.UTF8.GetBytes(body))),
        Body = body,
        Attributes = new { SentTimestamp = $"{DateTimeOffset.UtcNow.ToUnixTimeMilliseconds()}", ApproximateReceiveCount = "1" },
    }, ShortEscapes);

    private bool TryDeliver(int most, Utf8JsonWriter reply)
    {
        var first = Interlocked.Add(ref _delivered, most) - most;
        reply.WriteStartArray("Messages");
        for (var number = first; number < Math.Min(first + most, _messages.Length); number++)
        {
            reply.WriteRawValue(_messages[number], skipInputValidation: true);
        }

        reply.WriteEndArray();
        return first < _messages.Length;
    }

    private void Confirm(JsonElement request, Utf8JsonWriter reply, bool deletes)
    {
        reply.WriteStartArray("Successful");
        foreach (var entry in request.GetProperty("Entries").EnumerateArray())
        {
            lock (_lock)
            {
                if (deletes && _deleted.Add(int.Parse(entry.GetProperty("ReceiptHandle").GetString()!, CultureInfo.InvariantCulture)))
                {
                    DeletedAt.Add(Stopwatch.GetTimestamp());
                }
            }

            reply.WriteStartObject();
            reply.WriteString("Id", entry.GetProperty("Id").GetString());
            reply.WriteEndObject();
        }

        reply.WriteEndArray();
    }
}
