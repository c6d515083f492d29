using System.Buffers.Binary;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>What tells one folder from another. A file id alone does not: it is unique only within a volume ([MS-FSCC] 2.1.9).</summary>
/// <remarks>The times count too, as a server may give several volumes one id. An id that the server does not give is 0.</remarks>
internal readonly record struct FolderIdentity(long VolumeId, long FileId, long Created, long Modified, long Changed)
{
    public bool HasIds => VolumeId is not (0 or -1) && FileId is not (0 or -1);

    /// <summary>The create context that asks for both ids ([MS-SMB2] 2.2.13.2.9): a name of 4 bytes at offset 16, and no data.</summary>
    public static ReadOnlySpan<byte> Query => "\0\0\0\0\u0010\0\u0004\0\0\0\0\0\0\0\0\0QFid\0\0\0\0"u8;

    public static FolderIdentity Parse(Request create)
    {
        var body = ReplyBytes.Cut(create.Reply, SmbHeader.Size, 88).Span;
        var ids = FindIds(create.Reply, body);
        return new FolderIdentity(
            VolumeId: ids.IsEmpty ? 0 : BinaryPrimitives.ReadInt64LittleEndian(ids[8..]),
            FileId: ids.IsEmpty ? 0 : BinaryPrimitives.ReadInt64LittleEndian(ids),
            Created: BinaryPrimitives.ReadInt64LittleEndian(body[8..]),
            Modified: BinaryPrimitives.ReadInt64LittleEndian(body[24..]),
            Changed: BinaryPrimitives.ReadInt64LittleEndian(body[32..]));
    }

    // Only one context was sent, so only one can be answered.
    private static ReadOnlySpan<byte> FindIds(ReadOnlyMemory<byte> reply, ReadOnlySpan<byte> body)
    {
        var length = BinaryPrimitives.ReadUInt32LittleEndian(body[84..]);
        if (length == 0)
        {
            return default;
        }

        var context = reply.Cut(BinaryPrimitives.ReadUInt32LittleEndian(body[80..]), length);
        var header = context.Cut(0, 16).Span;
        var name = context.Cut(BinaryPrimitives.ReadUInt16LittleEndian(header[4..]), 4).Span;
        if (!name.SequenceEqual("QFid"u8))
        {
            return default;
        }

        return context.Cut(BinaryPrimitives.ReadUInt16LittleEndian(header[10..]), 16).Span;
    }
}
