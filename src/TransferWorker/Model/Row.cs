using System.Buffers.Binary;

namespace TransferWorker.Model;

/// <summary>One line of a batch, without its line break. It comes in pieces, so that a body need not be held twice.</summary>
internal readonly record struct Row(string Id, ReadOnlyMemory<byte> Head, ReadOnlyMemory<byte> Body, ReadOnlyMemory<byte> Tail)
{
    /// <summary>What comes before the line's own bytes in a <see cref="MessageField.Row"/>.</summary>
    public const int PrefixLength = MessageFields.HeadLength + sizeof(int);

    private const int NoBody = -1;

    /// <summary>Its bytes in an object, the line break included.</summary>
    public int Size => Head.Length + Body.Length + Tail.Length + 1;

    public static void WritePrefix(Span<byte> field, int length, int? bodyAt)
    {
        MessageFields.WriteHead(field, MessageField.Row, sizeof(int) + length);
        BinaryPrimitives.WriteInt32LittleEndian(field[MessageFields.HeadLength..], bodyAt ?? NoBody);
    }

    public static Row Of(QueueMessage message)
    {
        var field = message.Fields.Find(MessageField.Row);
        var bodyAt = BinaryPrimitives.ReadInt32LittleEndian(field.Span);
        var line = field[sizeof(int)..];
        return bodyAt == NoBody
            ? new Row(message.Id, line, default, default)
            : new Row(message.Id, line[..bodyAt], message.Body, line[bodyAt..]);
    }
}
