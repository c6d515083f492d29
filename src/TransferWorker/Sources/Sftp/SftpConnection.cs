using System.Runtime.CompilerServices;
using System.Text;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Sftp;

/// <summary>Reads over SFTP. A link may lead anywhere inside the prefix, and nowhere outside it.</summary>
internal sealed class SftpConnection(SourceAddress root) : SftpTransport
{
    private const int OpenToRead = 1;
    private const int NoAttributes = 0;

    // Every server must manage this much.
    private int _readSize = 32 * 1024;

    // With its links resolved, and no slash at its end. Null until it is first needed.
    private volatile byte[]? _realRoot;

    public override int ReadSize => _readSize;

    public override bool KeepsOrder => true;

    public static Func<Task<RemoteConnection>> LoginFor(SftpSettings source)
    {
        var login = new SshLogin(source);
        return () => new SftpConnection(source.Prefix.Root!).LogInAsync(login, source.Timeout);
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public override async ValueTask<RemoteFile> OpenFileAsync(SourceAddress file, CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.About(PacketType.LinkStat, file.Path));
        using var resolve = SftpPackets.About(PacketType.RealPath, file.Path);
        var path = await ConfineAsync(resolve, file, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        await BlameRootIfMissingAsync(stat, cancellationToken);
        var attributes = AttributesIn(stat, file);
        if (attributes.Type == FileType.Link)
        {
            using var target = SftpPackets.About(PacketType.LinkStat, path.Span);
            await SendAsync(target, cancellationToken);
            attributes = AttributesIn(target, file);
        }

        // Known before it is opened: a pipe would block the server, and with it every other file on this connection.
        RequireRegular(attributes, file);
        using var open = SftpPackets.About(PacketType.Open, path.Span).With(OpenToRead).With(NoAttributes);
        await SendAsync(open, cancellationToken);
        return new(SftpReply.Expect(PacketType.Handle, open, file).Handle(), attributes.Stamp);
    }

    public override async ValueTask<byte[]> OpenFolderAsync(SourceAddress folder, CancellationToken cancellationToken)
    {
        using var open = Post(SftpPackets.About(PacketType.OpenFolder, folder.Path));
        using var resolve = SftpPackets.About(PacketType.RealPath, folder.Path);
        try
        {
            await ConfineAsync(resolve, folder, cancellationToken);
        }
        catch (TransferException)
        {
            await open.WaitAsync(cancellationToken);
            if (new SftpReply(open) is { Type: PacketType.Handle } unwanted)
            {
                CloseHandle(unwanted.Handle());
            }

            throw;
        }

        await open.WaitAsync(cancellationToken);
        await BlameRootIfMissingAsync(open, cancellationToken);
        return SftpReply.Expect(PacketType.Handle, open, folder).Handle();
    }

    public override async ValueTask<bool> ReadFolderAsync(byte[] handle, SourceAddress folder, List<FolderEntry> page, CancellationToken cancellationToken)
    {
        // Two at once, so that a small folder's end comes in the same round trip as its names.
        bool hasMore;
        using (Request first = Post(SftpPackets.About(PacketType.ReadFolder, handle)), second = SftpPackets.About(PacketType.ReadFolder, handle))
        {
            await SendAsync(second, cancellationToken);
            await first.WaitAsync(cancellationToken);
            hasMore = AddEntries(first, folder, page) && AddEntries(second, folder, page);
        }

        await FollowLinksAsync(folder, page, cancellationToken);
        return hasMore;
    }

    public override async ValueTask<string> ResolveAsync(SourceAddress folder, CancellationToken cancellationToken)
    {
        using var resolve = SftpPackets.About(PacketType.RealPath, folder.Path);
        return Encoding.UTF8.GetString((await ConfineAsync(resolve, folder, cancellationToken)).Span);
    }

    public override Request PostRead(byte[] handle, long offset, int count) => Post(SftpPackets.About(PacketType.Read, handle).With(offset).With(count));

    public override ReadOnlyMemory<byte> DataIn(Request read, SourceAddress file) =>
        new SftpReply(read).Status == SftpStatus.EndOfFile ? default : SftpReply.Expect(PacketType.Data, read, file).Bytes();

    public override Request PostLastStat(byte[] handle) => Post(SftpPackets.About(PacketType.HandleStat, handle));

    public override FileStamp? StampIn(Request stat, SourceAddress file) => AttributesIn(stat, file).Stamp;

    public override void CloseHandle(byte[] handle)
    {
        Post(SftpPackets.About(PacketType.Close, handle)).Dispose();
        Flush();
    }

    private static SftpAttributes AttributesIn(Request stat, SourceAddress address) => SftpReply.Expect(PacketType.Attributes, stat, address).Attributes();

    private static void RequireRegular(SftpAttributes attributes, SourceAddress file)
    {
        if (attributes is not { Type: FileType.Regular or FileType.Unknown, Stamp.Length: >= 0 })
        {
            throw attributes.Type switch
            {
                FileType.Link => TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{file} is a link, and the server does not say where it leads."),
                FileType.Regular or FileType.Unknown => RemoteFailures.Unsupported(file, "has no size, so its end could not be verified."),
                _ => RemoteFailures.NotAFile(file),
            };
        }
    }

    private static bool IsWithin(ReadOnlySpan<byte> path, byte[]? folder) =>
        folder is not null && path.StartsWith(folder) && (path.Length == folder.Length || path[folder.Length] == '/');

    /// <summary>Links are added as links to folders, until they have been followed.</summary>
    private static bool AddEntries(Request request, SourceAddress folder, List<FolderEntry> page)
    {
        if (new SftpReply(request).Status == SftpStatus.EndOfFile)
        {
            return false;
        }

        var reply = SftpReply.Expect(PacketType.Name, request, folder);
        var count = reply.Number();
        for (var i = 0; i < count; i++)
        {
            var (name, _, attributes) = (reply.Bytes(), reply.Bytes(), reply.Attributes());
            if (!name.Span.SequenceEqual("."u8) && !name.Span.SequenceEqual(".."u8))
            {
                var kind = attributes.Type switch { FileType.Folder => EntryKind.Folder, FileType.Link => EntryKind.FolderLink, _ => EntryKind.File };
                page.Add(new(name.Length <= RemoteSource.MaxPathLength / 2 ? Encoding.UTF8.GetString(name.Span) : throw RemoteFailures.Malformed(), kind));
            }
        }

        return count > 0;
    }

    private async Task<RemoteConnection> LogInAsync(SshLogin login, TimeSpan timeout)
    {
        try
        {
            var extensions = await StartAsync(login, root, timeout);
            _readSize = extensions.AsSpan().IndexOf("fsync@openssh.com"u8) >= 0 ? Request.DataSize : _readSize;
            return this;
        }
        catch (Exception exception)
        {
            Dispose();
            throw login.Explain(exception);
        }
    }

    private async ValueTask FollowLinksAsync(SourceAddress folder, List<FolderEntry> page, CancellationToken cancellationToken)
    {
        Queue<(int Index, Request Stat)>? links = null;
        for (var i = 0; i < page.Count; i++)
        {
            if (page[i].Kind == EntryKind.FolderLink)
            {
                (links ??= new()).Enqueue((i, Post(SftpPackets.About(PacketType.Stat, folder.Path, page[i].Name))));
                Flush();
            }
        }

        foreach (var (index, stat) in links ?? Enumerable.Empty<(int, Request)>())
        {
            using (stat)
            {
                await stat.WaitAsync(cancellationToken);
                if (new SftpReply(stat).Type != PacketType.Attributes || AttributesIn(stat, folder).Type != FileType.Folder)
                {
                    page[index] = page[index] with { Kind = EntryKind.File };
                }
            }
        }
    }

    /// <summary>Sends a request for a real path, and returns that if it lies inside the prefix.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<ReadOnlyMemory<byte>> ConfineAsync(Request resolve, SourceAddress address, CancellationToken cancellationToken)
    {
        await SendAsync(resolve, cancellationToken);
        await BlameRootIfMissingAsync(resolve, cancellationToken);
        var path = SftpReply.Expect(PacketType.Name, resolve, address).OnlyName();

        // The root may itself be a link that has been swapped since.
        var realRoot = IsWithin(path.Span, _realRoot) ? null : await FindRootAsync(cancellationToken);
        return realRoot is null || IsWithin(path.Span, realRoot)
            ? path
            : throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{address} leads out of its Prefix through a link.");
    }

    private ValueTask BlameRootIfMissingAsync(Request answered, CancellationToken cancellationToken) =>
        new SftpReply(answered).Status is SftpStatus.NoSuchFile or SftpStatus.PermissionDenied ? new(FindRootAsync(cancellationToken)) : default;

    private async Task<byte[]> FindRootAsync(CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.About(PacketType.Stat, root.Path));
        using var resolve = SftpPackets.About(PacketType.RealPath, root.Path);
        await SendAsync(resolve, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        return new SftpReply(stat).Type == PacketType.Attributes && new SftpReply(resolve) is { Type: PacketType.Name } reply
            ? _realRoot = reply.OnlyName().Span.TrimEnd((byte)'/').ToArray()
            : throw RemoteFailures.RootMissing(root);
    }
}
