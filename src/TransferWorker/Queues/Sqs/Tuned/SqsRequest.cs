using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Net;
using System.Text.Encodings.Web;
using System.Text.Json;
using TransferWorker.Model;
using static TransferWorker.Queues.Sqs.SqsProtocol;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>A call's name and JSON, the same as the SDK sends. One instance serves one call after another.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The writer and the message hold nothing but the buffer.")]
internal sealed class SqsRequest
{
    // The writer would rent several times a whole body's size to escape it.
    private const int SegmentLength = 8 * 1024;

    private static readonly JsonWriterOptions Options = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    private readonly ArrayBufferWriter<byte> _buffer = new();
    private readonly Utf8JsonWriter _json;
    private readonly string _queueUrl;
    private HttpRequestMessage? _message;

    public SqsRequest(string queueUrl)
    {
        _queueUrl = queueUrl;
        _json = new Utf8JsonWriter(_buffer, Options);
    }

    /// <summary>The value of <c>X-Amz-Target</c>.</summary>
    public string Target { get; private set; } = "";

    public ReadOnlyMemory<byte> Body => _buffer.WrittenMemory;

    /// <summary>Whether an attempt ended without a reply. It may still be sending the body, so the request is not reused.</summary>
    public bool WasInterrupted { get; set; }

    /// <summary>Returns a message with this body, and no headers.</summary>
    public HttpRequestMessage StartMessage()
    {
        if (_message is null || WasInterrupted)
        {
            _message = new HttpRequestMessage { Method = HttpMethod.Post, Content = new BodyContent(this) };
        }

        _message.Headers.Clear();
        _message.Content!.Headers.Clear();
        return _message;
    }

    public void WriteReceive(ReceiveRequest request)
    {
        Start("AmazonSQS.ReceiveMessage");
        _json.WriteNumber("MaxNumberOfMessages"u8, request.MaxMessages);
        _json.WriteNumber("WaitTimeSeconds"u8, ToWholeSeconds(request.Wait));
        _json.WriteNumber("VisibilityTimeout"u8, ToWholeSeconds(request.InvisibleFor));
        WriteList("MessageAttributeNames"u8, AllAttributes);
        WriteList("MessageSystemAttributeNames"u8, SystemAttributes);
        if (QueueNames.IsFifo(_queueUrl))
        {
            // When a receive whose reply was lost is repeated, this gets the same messages rather than a blocked group.
            Span<byte> id = stackalloc byte[32];
            Guid.NewGuid().TryFormat(id, out _, "N");
            _json.WriteString("ReceiveRequestAttemptId"u8, id);
        }

        Finish();
    }

    public void WriteDelete(IReadOnlyList<BatchEntry> batch) => WriteBatch("AmazonSQS.DeleteMessageBatch", batch, hasTimeouts: false);

    public void WriteChangeVisibility(IReadOnlyList<BatchEntry> batch) =>
        WriteBatch("AmazonSQS.ChangeMessageVisibilityBatch", batch, hasTimeouts: true);

    public void WriteSend(IReadOnlyList<OutgoingMessage> messages)
    {
        var isFifo = QueueNames.IsFifo(_queueUrl);
        Start("AmazonSQS.SendMessageBatch");
        _json.WriteStartArray("Entries"u8);
        for (var i = 0; i < messages.Count; i++)
        {
            var message = messages[i];
            _json.WriteStartObject();
            _json.WriteString("Id"u8, EntryIds[i]);
            WriteIfSet("MessageGroupId"u8, message.GroupIn(isFifo));
            WriteIfSet("MessageDeduplicationId"u8, isFifo ? message.DeduplicationId : null);
            WriteAttributes(message.Attributes);
            WriteInSegments("MessageBody"u8, message.Body);
            _json.WriteEndObject();
        }

        _json.WriteEndArray();
        Finish();
    }

    private void WriteIfSet(ReadOnlySpan<byte> name, string? value)
    {
        if (value is not null)
        {
            _json.WriteString(name, value);
        }
    }

    private void WriteAttributes(MessageAttribute[] attributes)
    {
        _json.WriteStartObject("MessageAttributes"u8);
        foreach (var attribute in attributes)
        {
            _json.WriteStartObject(attribute.Name);
            _json.WriteString("DataType"u8, attribute.Type);
            WriteInSegments(attribute.IsBinary() ? "BinaryValue"u8 : "StringValue"u8, attribute.Value);
            _json.WriteEndObject();
        }

        _json.WriteEndObject();
    }

    private void WriteInSegments(ReadOnlySpan<byte> name, ReadOnlySpan<char> text)
    {
        _json.WritePropertyName(name);
        for (; text.Length > SegmentLength; text = text[SegmentLength..])
        {
            _json.WriteStringValueSegment(text[..SegmentLength], isFinalSegment: false);
        }

        _json.WriteStringValueSegment(text, isFinalSegment: true);
    }

    private void WriteBatch(string target, IReadOnlyList<BatchEntry> batch, bool hasTimeouts)
    {
        Start(target);
        _json.WriteStartArray("Entries"u8);
        for (var i = 0; i < batch.Count; i++)
        {
            _json.WriteStartObject();
            _json.WriteString("Id"u8, EntryIds[i]);
            _json.WriteString("ReceiptHandle"u8, batch[i].Message.Receipt.Span);
            if (hasTimeouts)
            {
                _json.WriteNumber("VisibilityTimeout"u8, ToWholeSeconds(batch[i].InvisibleFor));
            }

            _json.WriteEndObject();
        }

        _json.WriteEndArray();
        Finish();
    }

    private void WriteList(ReadOnlySpan<byte> name, List<string> values)
    {
        _json.WriteStartArray(name);
        foreach (var value in values)
        {
            _json.WriteStringValue(value);
        }

        _json.WriteEndArray();
    }

    private void Start(string target)
    {
        Target = target;
        _buffer.ResetWrittenCount();
        _json.Reset();
        _json.WriteStartObject();
        _json.WriteString("QueueUrl"u8, _queueUrl);
    }

    private void Finish()
    {
        _json.WriteEndObject();
        _json.Flush();
    }

    private sealed class BodyContent(SqsRequest request) : HttpContent
    {
        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken) =>
            stream.WriteAsync(request.Body, cancellationToken).AsTask();

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
            SerializeToStreamAsync(stream, context, default);

        protected override bool TryComputeLength(out long length)
        {
            length = request.Body.Length;
            return true;
        }
    }
}
