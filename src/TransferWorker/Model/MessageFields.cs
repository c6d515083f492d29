using System.Buffers.Binary;
using System.Text;

namespace TransferWorker.Model;

internal enum MessageField : byte
{
    Body,
    Receipt,
    AwsTraceHeader,

    /// <summary>Starts an attribute. Its type and value follow, in any order.</summary>
    AttributeName,
    AttributeType,
    AttributeValue,

    /// <summary>In a batch, the <see cref="Model.Row"/> that the message becomes.</summary>
    Row,
}

/// <summary>Walks a message's texts, which lie in one run of bytes: each as its kind, its length, and its UTF-8.</summary>
internal struct MessageFields(ReadOnlyMemory<byte> packed)
{
    public const int HeadLength = sizeof(MessageField) + sizeof(int);

    private ReadOnlyMemory<byte> _rest = packed;

    public (MessageField Kind, ReadOnlyMemory<byte> Text) Current { get; private set; }

    public static void WriteHead(Span<byte> destination, MessageField kind, int length)
    {
        destination[0] = (byte)kind;
        BinaryPrimitives.WriteInt32LittleEndian(destination[1..], length);
    }

    /// <summary>Packs a message that comes from no queue.</summary>
    public static byte[] Pack(string body, params MessageAttribute[] attributes) =>
    [
        .. Pack(MessageField.Body, body),
        .. attributes.SelectMany(attribute => (byte[])
        [
            .. Pack(MessageField.AttributeName, attribute.Name),
            .. Pack(MessageField.AttributeType, attribute.Type),
            .. Pack(MessageField.AttributeValue, attribute.Value),
        ]),
    ];

    public static byte[] Pack(MessageField kind, string text)
    {
        var packed = new byte[SizeOf(text)];
        WriteHead(packed, kind, packed.Length - HeadLength);
        Encoding.UTF8.GetBytes(text, packed.AsSpan(HeadLength));
        return packed;
    }

    public static int SizeOf(string? text) => text is null ? 0 : HeadLength + Encoding.UTF8.GetByteCount(text);

    public static int SizeOf(MessageAttribute[] attributes)
    {
        var size = 0;
        foreach (var attribute in attributes)
        {
            size += SizeOf(attribute.Name) + SizeOf(attribute.Type) + SizeOf(attribute.Value);
        }

        return size;
    }

    /// <summary>The last field of a kind. Empty if there is none.</summary>
    public readonly ReadOnlyMemory<byte> Find(MessageField wanted)
    {
        ReadOnlyMemory<byte> found = default;
        foreach (var (kind, text) in this)
        {
            if (kind == wanted)
            {
                found = text;
            }
        }

        return found;
    }

    public readonly MessageFields GetEnumerator() => this;

    public bool MoveNext()
    {
        if (_rest.IsEmpty)
        {
            return false;
        }

        var head = _rest.Span;
        var length = BinaryPrimitives.ReadInt32LittleEndian(head[1..]);
        Current = ((MessageField)head[0], _rest.Slice(HeadLength, length));
        _rest = _rest[(HeadLength + length)..];
        return true;
    }
}
