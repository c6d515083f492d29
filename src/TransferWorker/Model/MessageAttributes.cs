using System.Buffers;
using System.Runtime.InteropServices;
using System.Text.Json;

namespace TransferWorker.Model;

/// <summary>The names and values that <c>{$attr}</c> reads, as UTF-8. One instance serves one message after another.</summary>
internal sealed class MessageAttributes
{
    private const int MaxKeptSize = 16 * 1024;

    private readonly List<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> _pairs = [];
    private ArrayBufferWriter<byte> _copies = new();

    public ReadOnlySpan<KeyValuePair<ReadOnlyMemory<byte>, ReadOnlyMemory<byte>>> All => CollectionsMarshal.AsSpan(_pairs);

    public void AddOf(QueueMessage message)
    {
        ReadOnlyMemory<byte> name = default;
        foreach (var (kind, text) in message.Fields)
        {
            if (kind == MessageField.AttributeName)
            {
                name = text;
            }
            else if (kind == MessageField.AttributeValue)
            {
                Add(name, text);
            }
        }
    }

    public void Add(ReadOnlyMemory<byte> name, ReadOnlyMemory<byte> value) => _pairs.Add(new(name, value));

    /// <summary>The reader's current text, in memory that outlasts the envelope it stands in.</summary>
    public ReadOnlyMemory<byte> Copy(in Utf8JsonReader reader)
    {
        var space = _copies.GetMemory(reader.ValueSpan.Length);
        var length = reader.CopyString(space.Span);
        _copies.Advance(length);
        return space[..length];
    }

    public void Clear()
    {
        _pairs.Clear();
        _copies.ResetWrittenCount();
        if (_copies.Capacity > MaxKeptSize)
        {
            _copies = new();
        }
    }
}
