using System.Buffers.Binary;
using System.Runtime.InteropServices;
using SMBLibrary;
using SMBLibrary.SMB2;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>Writes and reads, in place, the messages that are sent for every file. The offsets are those of [MS-SMB2] 2.2 and [MS-FSCC] 2.4.</summary>
internal static class SmbMessages
{
    public static Request Create(ReadOnlySpan<char> path, bool isFolder)
    {
        const uint ReadDataAndAttributes = 0x81;
        var request = Begin(SMB2CommandName.Create, 57, out var body, Math.Max(2 * path.Length, 1));
        BinaryPrimitives.WriteUInt32LittleEndian(body[4..], (uint)ImpersonationLevel.Impersonation);
        BinaryPrimitives.WriteUInt32LittleEndian(body[24..], ReadDataAndAttributes);

        // A file is not shared with writers, so one that is still being uploaded does not open.
        BinaryPrimitives.WriteUInt32LittleEndian(body[32..], (uint)(ShareAccess.Read | ShareAccess.Delete | (isFolder ? ShareAccess.Write : 0)));
        BinaryPrimitives.WriteUInt32LittleEndian(body[36..], (uint)CreateDisposition.FILE_OPEN);
        BinaryPrimitives.WriteUInt32LittleEndian(body[40..], (uint)(isFolder ? CreateOptions.FILE_DIRECTORY_FILE : CreateOptions.FILE_NON_DIRECTORY_FILE));
        BinaryPrimitives.WriteUInt16LittleEndian(body[44..], SmbHeader.Size + 56);
        BinaryPrimitives.WriteUInt16LittleEndian(body[46..], (ushort)(2 * path.Length));
        path.Replace(MemoryMarshal.Cast<byte, char>(body[56..]), '/', '\\');
        return request;
    }

    public static RemoteFile FileIn(Request create)
    {
        var body = BodyOf(create, 80);
        return new(body[64..].ToArray(), StampIn(body[8..]));
    }

    public static Request Read(byte[] handle, long offset, int count)
    {
        var request = Begin(SMB2CommandName.Read, 49, out var body);
        body[2] = SmbHeader.Size + 16;
        BinaryPrimitives.WriteInt32LittleEndian(body[4..], count);
        BinaryPrimitives.WriteInt64LittleEndian(body[8..], offset);
        handle.CopyTo(body[16..]);
        return request;
    }

    public static Request QueryFolder(byte[] handle, int replySize)
    {
        var request = Begin(SMB2CommandName.QueryDirectory, 33, out var body, 2);
        body[2] = (byte)FileInformationClass.FileIdFullDirectoryInformation;
        handle.CopyTo(body[8..]);
        BinaryPrimitives.WriteUInt16LittleEndian(body[24..], SmbHeader.Size + 32);
        BinaryPrimitives.WriteUInt16LittleEndian(body[26..], 2);
        BinaryPrimitives.WriteInt32LittleEndian(body[28..], replySize);
        body[32] = (byte)'*';
        return request;
    }

    public static void AddEntries(Request query, List<FolderEntry> page)
    {
        const int NameOffset = 80;
        const uint IsFolder = 0x10;
        var entries = OutputOf(query);
        for (long start = 0, next = -1; next != 0; start += next)
        {
            var entry = entries.Cut(start, NameOffset).Span;
            var name = MemoryMarshal.Cast<byte, char>(entries.Cut(start + NameOffset, BinaryPrimitives.ReadUInt32LittleEndian(entry[60..])).Span);
            if (name is not "..")
            {
                page.Add((BinaryPrimitives.ReadUInt32LittleEndian(entry[56..]) & IsFolder) == 0
                    ? new(name.ToString(), EntryKind.File)
                    : new(name.ToString(), EntryKind.Folder, BinaryPrimitives.ReadInt64LittleEndian(entry[72..]) is not -1 and var id ? id : 0));
            }

            next = BinaryPrimitives.ReadUInt32LittleEndian(entry);
            next = next is > 0 and < NameOffset ? throw RemoteFailures.Malformed() : next;
        }
    }

    public static Request Close(byte[] handle, bool asksForStamp)
    {
        var request = Begin(SMB2CommandName.Close, 24, out var body, 0);
        body[2] = asksForStamp ? (byte)CloseFlags.PostQueryAttributes : default;
        handle.CopyTo(body[8..]);
        return request;
    }

    /// <summary>A file that has been moved or deleted meanwhile may have none.</summary>
    public static FileStamp? StampIn(Request close) => StampIn(BodyOf(close, 56)[8..]) is var stamp && stamp != default ? stamp : null;

    public static NTStatus StatusOf(Request request) => SmbHeader.Of(request.Reply.Span).Status;

    /// <summary>The bytes that a read or a query returned.</summary>
    public static ReadOnlyMemory<byte> OutputOf(Request request)
    {
        var body = BodyOf(request, 8);
        var start = SmbHeader.Of(request.Message).Command == SMB2CommandName.Read ? body[2] : BinaryPrimitives.ReadUInt16LittleEndian(body[2..]);
        return ReplyBytes.Cut(request.Reply, start, BinaryPrimitives.ReadUInt32LittleEndian(body[4..]));
    }

    private static ReadOnlySpan<byte> BodyOf(Request request, int length) => ReplyBytes.Cut(request.Reply, SmbHeader.Size, length).Span;

    // Four times, of which the third is the last write; the size on disk; the length.
    private static FileStamp StampIn(ReadOnlySpan<byte> fields) => BinaryPrimitives.ReadInt64LittleEndian(fields[40..]) is >= 0 and var length
        ? new(length, BinaryPrimitives.ReadInt64LittleEndian(fields[16..]))
        : throw RemoteFailures.Malformed();

    /// <summary>An odd structure size counts the first byte of the tail.</summary>
    private static Request Begin(SMB2CommandName command, ushort structureSize, out Span<byte> body, int tailLength = 1)
    {
        var request = Request.Create(expectsData: command is SMB2CommandName.Read or SMB2CommandName.QueryDirectory);
        var message = request.Append(SmbHeader.Size + (structureSize & ~1) + tailLength);
        SmbHeader.Of(message) = new() { Protocol = SmbHeader.Magic, StructureSize = SmbHeader.Size, Command = command };
        body = message[SmbHeader.Size..];
        BinaryPrimitives.WriteUInt16LittleEndian(body, structureSize);
        return request;
    }
}
