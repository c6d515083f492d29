using System.Buffers;
using System.Diagnostics.CodeAnalysis;
using System.Text.Encodings.Web;
using System.Text.Json;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Writes what <c>Line: envelope</c> puts around a body. One instance serves one message after another.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The writer holds nothing but its buffer.")]
internal sealed class EnvelopeWriter
{
    private const int MaxKeptSize = 16 * 1024;

    private static readonly JsonWriterOptions Options = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };

    private readonly Utf8JsonWriter _json = new(Stream.Null, Options);
    private ArrayBufferWriter<byte> _buffer = new();

    public static ReadOnlySpan<byte> End => "}"u8;

    /// <summary>All that comes before a body of JSON. A body of other text is in it, as a string. Valid until <see cref="Trim"/>.</summary>
    public ReadOnlyMemory<byte> WriteStart(MessageContent message, bool isJson, int? index = null)
    {
        _buffer.ResetWrittenCount();
        _json.Reset(_buffer);
        _json.WriteStartObject();
        _json.WriteString("id"u8, message.Received.Id);
        if (index is not null)
        {
            _json.WriteNumber("index"u8, index.Value);
        }

        _json.WriteString("sent"u8, message.Received.Sent.UtcDateTime);
        WriteAttributes(message.Attributes.All);
        _json.WritePropertyName("body"u8);
        if (!isJson)
        {
            _json.WriteStringValue(message.Body.Span);
        }

        _json.Flush();
        return _buffer.WrittenMemory;
    }

    public void Trim()
    {
        if (_buffer.Capacity > MaxKeptSize)
        {
            _buffer = new();
            _json.Reset(_buffer);
        }
    }

    private static bool HasName(ReadOnlySpan<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> attributes, ReadOnlySpan<byte> name)
    {
        foreach (var attribute in attributes)
        {
            if (attribute.Key.Span.SequenceEqual(name))
            {
                return true;
            }
        }

        return false;
    }

    private void WriteAttributes(ReadOnlySpan<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> attributes)
    {
        _json.WriteStartObject("attributes"u8);
        for (var i = 0; i < attributes.Length; i++)
        {
            // The queue and an SNS envelope may use one name. The first counts, as in a template.
            var (name, value) = attributes[i];
            if (!HasName(attributes[..i], name.Span))
            {
                _json.WriteString(name.Span, value.Span);
            }
        }

        _json.WriteEndObject();
    }
}
