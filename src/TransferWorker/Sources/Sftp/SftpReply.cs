using System.Buffers.Binary;
using System.Text;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

internal enum SftpStatus
{
    Ok,
    EndOfFile,
    NoSuchFile,
    PermissionDenied,
    Failure,
    BadMessage,
    Unsupported = 8,
}

/// <summary>The top four bits of a Unix mode.</summary>
internal enum FileType
{
    Unknown = 0,
    Folder = 4,
    Regular = 8,
    Link = 10,
}

/// <summary>The stamp's length is negative if the server gave none.</summary>
internal readonly record struct SftpAttributes(FileType Type, FileStamp Stamp);

/// <summary>Reads a reply's fields in order.</summary>
internal struct SftpReply(Request request)
{
    private const int LongestHandle = 256;
    private const int MaxPathLength = 3 * RemoteSource.MaxPathLength;

    private ReadOnlyMemory<byte> _rest = request.Reply[SftpPackets.HeaderSize..];

    public PacketType Type { get; } = (PacketType)request.Reply.Span[4];

    /// <summary>Null unless the reply is a bare status.</summary>
    public readonly SftpStatus? Status => Type == PacketType.Status ? (SftpStatus)BinaryPrimitives.ReadInt32BigEndian(_rest.Cut(0, 4).Span) : null;

    /// <summary>Throws what the server said instead, if it is of another type.</summary>
    public static SftpReply Expect(PacketType type, Request request, SourceAddress address)
    {
        var reply = new SftpReply(request);
        return reply.Type == type ? reply : throw reply.Explain(address);
    }

    public uint Number() => BinaryPrimitives.ReadUInt32BigEndian(Take(4).Span);

    public ReadOnlyMemory<byte> Bytes() => Take(Number());

    public byte[] Handle() => Bytes() is { Length: <= LongestHandle } handle ? handle.ToArray() : throw RemoteFailures.Malformed();

    public ReadOnlyMemory<byte> OnlyName() => Number() > 0 && Bytes() is { Length: > 0 and <= MaxPathLength } name ? name : throw RemoteFailures.Malformed();

    public SftpAttributes Attributes()
    {
        const uint HasSize = 1, HasOwner = 2, HasMode = 4, HasTimes = 8, HasExtensions = 0x8000_0000;
        var flags = Number();
        var length = (flags & HasSize) != 0 ? BinaryPrimitives.ReadInt64BigEndian(Take(8).Span) : -1;
        Take((flags & HasOwner) != 0 ? 8 : 0);
        var mode = (flags & HasMode) != 0 ? Number() : 0;
        var modified = (flags & HasTimes) != 0 ? BinaryPrimitives.ReadUInt32BigEndian(Take(8).Span[4..]) : 0;
        for (var fields = (flags & HasExtensions) != 0 ? 2L * Number() : 0; fields > 0; fields--)
        {
            Bytes();
        }

        return new((FileType)((mode >> 12) & 15), new(length, modified));
    }

    private ReadOnlyMemory<byte> Take(long count)
    {
        var taken = _rest.Cut(0, count);
        _rest = _rest[taken.Length..];
        return taken;
    }

    private Exception Explain(SourceAddress address) => Status switch
    {
        null or SftpStatus.Ok => RemoteFailures.Malformed(),
        SftpStatus.NoSuchFile => RemoteFailures.NotFound(address),
        SftpStatus.PermissionDenied => RemoteFailures.Forbidden(address),
        SftpStatus.BadMessage or SftpStatus.Unsupported => TransferException.Permanent(Stage.Source, Reason.Rejected, $"{address} was refused. The server says: {StatusText()}"),
        _ => RemoteFailures.Failed(address, StatusText()),
    };

    private string StatusText() => Number() is var code && _rest.IsEmpty ? $"status {code}" : $"{Encoding.UTF8.GetString(Bytes().Span)} (status {code})";
}
