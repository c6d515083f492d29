using SMBLibrary;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>What a server's status codes mean for a message.</summary>
internal static class SmbStatus
{
    public const NTStatus SessionExpired = (NTStatus)0xC000035C;

    private const NTStatus StoppedOnLink = (NTStatus)0x8000002D;
    private const NTStatus NameTooLong = (NTStatus)0xC0000106;
    private const NTStatus NoLogonServers = (NTStatus)0xC000005E;

    public static string Name(NTStatus status) => Enum.GetName(status) ?? $"status 0x{(uint)status:X8}";

    public static bool IsMissing(NTStatus status) => status
        is NTStatus.STATUS_OBJECT_NAME_NOT_FOUND or NTStatus.STATUS_OBJECT_PATH_NOT_FOUND or NTStatus.STATUS_NO_SUCH_FILE
        or NTStatus.STATUS_NOT_FOUND or NTStatus.STATUS_DELETE_PENDING or NTStatus.STATUS_NOT_A_DIRECTORY;

    /// <summary>Whether a login failed for the server's own reasons, which cost the account nothing.</summary>
    public static bool IsOverloaded(NTStatus status) => status
        is NTStatus.STATUS_INSUFFICIENT_RESOURCES or NTStatus.STATUS_INSUFF_SERVER_RESOURCES or NTStatus.STATUS_REQUEST_NOT_ACCEPTED
        or NTStatus.STATUS_TOO_MANY_SESSIONS or NTStatus.STATUS_IO_TIMEOUT or NoLogonServers;

    public static TransferException Explain(NTStatus status, SourceAddress address) => status switch
    {
        _ when IsMissing(status) => RemoteFailures.NotFound(address),
        NTStatus.STATUS_ACCESS_DENIED or NTStatus.STATUS_PRIVILEGE_NOT_HELD => RemoteFailures.Forbidden(address),
        NTStatus.STATUS_FILE_IS_A_DIRECTORY => RemoteFailures.NotAFile(address),
        NTStatus.STATUS_OBJECT_NAME_INVALID or NTStatus.STATUS_OBJECT_PATH_INVALID or NTStatus.STATUS_OBJECT_PATH_SYNTAX_BAD
            or NameTooLong =>
            RemoteFailures.Unsupported(address, "is not a name that the server allows."),
        NTStatus.STATUS_PATH_NOT_COVERED =>
            RemoteFailures.Unsupported(address, "lies on another share, through DFS. Name that share's own server."),
        StoppedOnLink => RemoteFailures.Unsupported(address, "leads through a link that the server does not follow. Name its target."),
        NTStatus.STATUS_SHARING_VIOLATION or NTStatus.STATUS_FILE_LOCK_CONFLICT =>
            TransferException.Transient(Stage.Source, Reason.Changed, $"{address} is locked, or still open for writing."),
        _ => RemoteFailures.Failed(address, Name(status)),
    };
}
