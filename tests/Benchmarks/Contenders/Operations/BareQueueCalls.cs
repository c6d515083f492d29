using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text.Json;

namespace Benchmarks.Contenders.Operations;

/// <summary>
/// Receives a full batch and deletes it, one call at a time, with reused buffers and headers that were made beforehand. What
/// remains is SocketsHttpHandler's own cost.
/// </summary>
public sealed class BareQueueCalls
{
    public const int BatchSize = 10;

    private readonly ArrayBufferWriter<byte> _delete = new();
    private readonly byte[] _reply = new byte[256 << 10];
    private readonly string _queueUrl;
    private readonly Uri _endpoint;
    private readonly byte[] _receive;
    private readonly (string Name, string Value)[] _headers;

    private BareQueueCalls(string queueUrl)
    {
        _queueUrl = queueUrl;
        _endpoint = new Uri(new Uri(queueUrl), "/");
        _receive = JsonSerializer.SerializeToUtf8Bytes(new
        {
            QueueUrl = queueUrl,
            MaxNumberOfMessages = BatchSize,
            VisibilityTimeout = 60,
            MessageAttributeNames = new[] { "All" },
            MessageSystemAttributeNames = new[] { "SentTimestamp", "ApproximateReceiveCount", "MessageGroupId", "AWSTraceHeader" },
        });

        // The emulator checks no signature.
        var time = $"{DateTime.UtcNow:yyyyMMdd'T'HHmmss'Z'}";
        var credential = $"{Order.AccessKey}/{time[..8]}/{Order.Region}/sqs/aws4_request";
        _headers =
        [
            ("Authorization", $"AWS4-HMAC-SHA256 Credential={credential}, SignedHeaders=content-type;host;x-amz-date;x-amz-target, Signature={new string('0', 64)}"),
            ("x-amz-date", time),
        ];
    }

    internal static Operation ReceiveAndDelete(Order order)
    {
        var calls = new BareQueueCalls(order.QueueUrl);
        var writer = new Utf8JsonWriter(calls._delete);
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (_) =>
        {
            var length = await calls.CallAsync("AmazonSQS.ReceiveMessage", calls._receive);
            calls.WriteDelete(writer, calls._reply.AsSpan(0, length));
            await calls.CallAsync("AmazonSQS.DeleteMessageBatch", calls._delete.WrittenMemory);
        };
    }

    /// <summary>Returns the length of the reply.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<int> CallAsync(string action, ReadOnlyMemory<byte> body)
    {
        var request = new HttpRequestMessage(HttpMethod.Post, _endpoint) { Content = new ReadOnlyMemoryContent(body) };
        request.Content.Headers.TryAddWithoutValidation("Content-Type", "application/x-amz-json-1.0");
        request.Headers.TryAddWithoutValidation("x-amz-target", action);
        foreach (var (name, value) in _headers)
        {
            request.Headers.TryAddWithoutValidation(name, value);
        }

        using var response = await BareCalls.Invoker.SendAsync(request, BareCalls.NeverCancelled.Token);
        var reply = response.EnsureSuccessStatusCode().Content.ReadAsStream();
        return await reply.ReadAtLeastAsync(_reply, _reply.Length, throwOnEndOfStream: false, BareCalls.NeverCancelled.Token);
    }

    private void WriteDelete(Utf8JsonWriter writer, ReadOnlySpan<byte> received)
    {
        _delete.ResetWrittenCount();
        writer.Reset();
        writer.WriteStartObject();
        writer.WriteString("QueueUrl", _queueUrl);
        writer.WriteStartArray("Entries");
        var reader = new Utf8JsonReader(received);
        var count = 0;
        while (reader.Read())
        {
            if (reader.TokenType == JsonTokenType.PropertyName && reader.ValueTextEquals("ReceiptHandle"u8))
            {
                reader.Read();
                writer.WriteStartObject();
                writer.WriteString("Id", "0123456789".AsSpan(count, 1));
                writer.WriteString("ReceiptHandle", reader.ValueSpan);
                writer.WriteEndObject();
                count++;
            }
        }

        ArgumentOutOfRangeException.ThrowIfNotEqual(count, BatchSize);
        writer.WriteEndArray();
        writer.WriteEndObject();
        writer.Flush();
    }
}
