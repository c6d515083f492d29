using System.Runtime.CompilerServices;
using System.Text;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

/// <summary>Resolves paths over SFTP. A link may lead anywhere inside the prefix, and nowhere outside it.</summary>
internal abstract class SftpResolver(SourceAddress root) : SftpTransport
{
    private const int MaxLinksInChain = 8;

    // With its links resolved, and no slash at its end. Null until it is first needed.
    private volatile byte[]? _realRoot;

    protected SourceAddress Root { get; } = root;

    public override async ValueTask<string> ResolveAsync(SourceAddress folder, CancellationToken cancellationToken) =>
        await ResolveFolderAsync(folder.Path, folder, cancellationToken);

    protected static SftpAttributes ParseAttributes(Request stat, SourceAddress address) =>
        SftpReply.Expect(PacketType.Attributes, stat, address).ReadAttributes();

    protected static TransferException UnresolvedLink(SourceAddress file) =>
        TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{file} is a link, and the server does not say where it leads.");

    /// <summary>Sends a request for a file's real path. The path that it returns lasts as long as that request.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected async ValueTask<(ReadOnlyMemory<byte> Path, SftpAttributes Attributes)> ResolveFileAsync(
        Request resolve,
        SourceAddress file,
        CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.Create(PacketType.LinkStat, file.Path));
        await SendAsync(resolve, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        if (new SftpReply(resolve).Type == PacketType.Status && new SftpReply(stat).Type == PacketType.Attributes)
        {
            return await ResolveThroughFoldersAsync(file, cancellationToken);
        }

        var path = await RequireWithinRootAsync(resolve, file, cancellationToken);
        await RefreshRootIfRefusedAsync(stat, cancellationToken);
        var attributes = ParseAttributes(stat, file);
        if (attributes.Type != FileType.Link)
        {
            return (path, attributes);
        }

        using var target = SftpPackets.Create(PacketType.LinkStat, path.Span);
        await SendAsync(target, cancellationToken);
        return (path, ParseAttributes(target, file));
    }

    /// <summary>The real path of a folder that lies inside the prefix. A failure names the address.</summary>
    protected async ValueTask<string> ResolveFolderAsync(string path, SourceAddress address, CancellationToken cancellationToken)
    {
        using var resolve = SftpPackets.Create(PacketType.RealPath, path);
        await SendAsync(resolve, cancellationToken);
        var realPath = await RequireWithinRootAsync(resolve, address, cancellationToken);
        return Encoding.UTF8.GetString(realPath.Span);
    }

    /// <summary>Null if the server does not call it a link.</summary>
    protected async Task<string?> ReadLinkAsync(string path, CancellationToken cancellationToken)
    {
        using var read = SftpPackets.Create(PacketType.ReadLink, path);
        await SendAsync(read, cancellationToken);
        var reply = new SftpReply(read);
        return reply.Type == PacketType.Status ? null : Encoding.UTF8.GetString(reply.ReadSingleName().Span);
    }

    // If the whole root is gone or forbidden, that is not the fault of one path.
    protected ValueTask RefreshRootIfRefusedAsync(Request answered, CancellationToken cancellationToken)
    {
        if (new SftpReply(answered).Status is SftpStatus.NoSuchFile or SftpStatus.PermissionDenied)
        {
            return new ValueTask(RefreshRootAsync(cancellationToken));
        }

        return ValueTask.CompletedTask;
    }

    private static bool IsWithin(ReadOnlySpan<byte> path, byte[]? folder) =>
        folder is not null && path.StartsWith(folder) && (path.Length == folder.Length || path[folder.Length] == '/');

    /// <summary>For a server that resolves only folders: resolves the file's folder, and follows a link by reading it.</summary>
    private async Task<(ReadOnlyMemory<byte>, SftpAttributes)> ResolveThroughFoldersAsync(
        SourceAddress file,
        CancellationToken cancellationToken)
    {
        var path = file.Path;
        for (var links = 0; links <= MaxLinksInChain; links++)
        {
            var nameStart = path.LastIndexOf('/') + 1;
            var name = path[nameStart..];
            var realFolder = await ResolveFolderAsync(path[..nameStart], file, cancellationToken);
            var folder = $"{realFolder.TrimEnd('/')}/";
            path = (folder + name).TrimStart('/');
            if (path.Length > RemoteSource.MaxPathLength || name == "..")
            {
                break;
            }

            using var stat = SftpPackets.Create(PacketType.LinkStat, path);
            await SendAsync(stat, cancellationToken);
            var attributes = ParseAttributes(stat, file);
            var target = attributes.Type is FileType.Link or FileType.Unknown ? await ReadLinkAsync(path, cancellationToken) : null;
            if (target is null)
            {
                return (Encoding.UTF8.GetBytes($"/{path}"), attributes);
            }

            // To a server on Windows, a backslash would name a folder that has not been resolved.
            path = (target.StartsWith('/') ? target : folder + target).TrimStart('/');
            if (path.Length > RemoteSource.MaxPathLength || target.Contains('\\', StringComparison.Ordinal))
            {
                break;
            }
        }

        throw UnresolvedLink(file);
    }

    /// <summary>The real path in an answered request, if it lies inside the prefix.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<ReadOnlyMemory<byte>> RequireWithinRootAsync(
        Request resolve,
        SourceAddress address,
        CancellationToken cancellationToken)
    {
        await RefreshRootIfRefusedAsync(resolve, cancellationToken);
        var path = SftpReply.Expect(PacketType.Name, resolve, address).ReadSingleName();
        if (IsWithin(path.Span, _realRoot))
        {
            return path;
        }

        // The root may itself be a link that has been swapped since.
        var realRoot = await RefreshRootAsync(cancellationToken);
        if (!IsWithin(path.Span, realRoot))
        {
            throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{address} leads out of its Prefix through a link.");
        }

        return path;
    }

    /// <summary>Resolves the root again and remembers its real path. Throws if it cannot be reached.</summary>
    private async Task<byte[]> RefreshRootAsync(CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.Create(PacketType.Stat, Root.Path));
        using var resolve = SftpPackets.Create(PacketType.RealPath, Root.Path);
        await SendAsync(resolve, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        var reply = new SftpReply(resolve);
        if (new SftpReply(stat).Status == SftpStatus.PermissionDenied || reply.Status == SftpStatus.PermissionDenied)
        {
            throw RemoteFailures.RootForbidden(Root);
        }

        if (new SftpReply(stat).Type != PacketType.Attributes || reply.Type != PacketType.Name)
        {
            throw RemoteFailures.RootMissing(Root);
        }

        var realRoot = reply.ReadSingleName().Span.TrimEnd((byte)'/').ToArray();
        _realRoot = realRoot;
        return realRoot;
    }
}
