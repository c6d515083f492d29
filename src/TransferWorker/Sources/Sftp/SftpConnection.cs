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
    private const int MaxNameLength = RemoteSource.MaxPathLength / 2;

    // Every server must support reads of this size.
    private int _readSize = 32 * 1024;

    // With its links resolved, and no slash at its end. Null until it is first needed.
    private volatile byte[]? _realRoot;

    public override int ReadSize => _readSize;

    public override bool PreservesOrder => true;

    public static Func<Task<RemoteConnection>> LoginFor(SftpSettings source)
    {
        var login = new SshLogin(source);
        return () => new SftpConnection(source.Prefix.Root!).LogInAsync(login, source.Timeout);
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public override async ValueTask<RemoteFile> OpenFileAsync(SourceAddress file, CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.Create(PacketType.LinkStat, file.Path));
        using var resolve = SftpPackets.Create(PacketType.RealPath, file.Path);
        var path = await ResolveWithinRootAsync(resolve, file, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        await RefreshRootIfRefusedAsync(stat, cancellationToken);
        var attributes = ParseAttributes(stat, file);
        if (attributes.Type == FileType.Link)
        {
            using var target = SftpPackets.Create(PacketType.LinkStat, path.Span);
            await SendAsync(target, cancellationToken);
            attributes = ParseAttributes(target, file);
        }

        // Checked before it is opened: a pipe would block the server, and with it every other file on this connection.
        RequireRegular(attributes, file);
        using var open = SftpPackets.Create(PacketType.Open, path.Span).AppendInt32(OpenToRead).AppendInt32(NoAttributes);
        await SendAsync(open, cancellationToken);
        var handle = SftpReply.Expect(PacketType.Handle, open, file).ReadHandle();
        return new RemoteFile(handle, attributes.Stamp);
    }

    public override async ValueTask<byte[]> OpenFolderAsync(SourceAddress folder, CancellationToken cancellationToken)
    {
        using var open = Post(SftpPackets.Create(PacketType.OpenFolder, folder.Path));
        using var resolve = SftpPackets.Create(PacketType.RealPath, folder.Path);
        try
        {
            await ResolveWithinRootAsync(resolve, folder, cancellationToken);
        }
        catch (TransferException)
        {
            // The open was sent already, and may have succeeded.
            await open.WaitAsync(cancellationToken);
            var reply = new SftpReply(open);
            if (reply.Type == PacketType.Handle)
            {
                CloseHandle(reply.ReadHandle());
            }

            throw;
        }

        await open.WaitAsync(cancellationToken);
        await RefreshRootIfRefusedAsync(open, cancellationToken);
        return SftpReply.Expect(PacketType.Handle, open, folder).ReadHandle();
    }

    public override async ValueTask<bool> ReadFolderAsync(
        byte[] handle,
        SourceAddress folder,
        List<FolderEntry> page,
        CancellationToken cancellationToken)
    {
        // Two at once, so that a small folder's end comes in the same round trip as its names.
        bool hasMore;
        using (var first = Post(SftpPackets.Create(PacketType.ReadFolder, handle)))
        using (var second = SftpPackets.Create(PacketType.ReadFolder, handle))
        {
            await SendAsync(second, cancellationToken);
            await first.WaitAsync(cancellationToken);
            hasMore = TryAddEntries(first, folder, page) && TryAddEntries(second, folder, page);
        }

        await MarkFileLinksAsync(folder, page, cancellationToken);
        return hasMore;
    }

    public override async ValueTask<string> ResolveAsync(SourceAddress folder, CancellationToken cancellationToken)
    {
        using var resolve = SftpPackets.Create(PacketType.RealPath, folder.Path);
        var path = await ResolveWithinRootAsync(resolve, folder, cancellationToken);
        return Encoding.UTF8.GetString(path.Span);
    }

    public override Request PostRead(byte[] handle, long offset, int count) =>
        Post(SftpPackets.Create(PacketType.Read, handle).AppendInt64(offset).AppendInt32(count));

    public override ReadOnlyMemory<byte> ParseData(Request read, SourceAddress file)
    {
        if (new SftpReply(read).Status == SftpStatus.EndOfFile)
        {
            return default;
        }

        return SftpReply.Expect(PacketType.Data, read, file).ReadBytes();
    }

    public override Request PostLastStat(byte[] handle) => Post(SftpPackets.Create(PacketType.HandleStat, handle));

    public override FileStamp? ParseStamp(Request stat, SourceAddress file) => ParseAttributes(stat, file).Stamp;

    public override void CloseHandle(byte[] handle)
    {
        Post(SftpPackets.Create(PacketType.Close, handle)).Dispose();
        Flush();
    }

    private static SftpAttributes ParseAttributes(Request stat, SourceAddress address) =>
        SftpReply.Expect(PacketType.Attributes, stat, address).ReadAttributes();

    private static void RequireRegular(SftpAttributes attributes, SourceAddress file)
    {
        if (attributes.Type == FileType.Link)
        {
            throw TransferException.Permanent(
                Stage.Source,
                Reason.NotAllowed,
                $"{file} is a link, and the server does not say where it leads.");
        }

        if (attributes.Type is not (FileType.Regular or FileType.Unknown))
        {
            throw RemoteFailures.NotAFile(file);
        }

        if (attributes.Stamp.Length < 0)
        {
            throw RemoteFailures.Unsupported(file, "has no size, so its end could not be verified.");
        }
    }

    private static bool IsWithin(ReadOnlySpan<byte> path, byte[]? folder) =>
        folder is not null && path.StartsWith(folder) && (path.Length == folder.Length || path[folder.Length] == '/');

    /// <summary>False at the end of the folder. Every link is added as a folder link, until its target is known.</summary>
    private static bool TryAddEntries(Request request, SourceAddress folder, List<FolderEntry> page)
    {
        if (new SftpReply(request).Status == SftpStatus.EndOfFile)
        {
            return false;
        }

        var reply = SftpReply.Expect(PacketType.Name, request, folder);
        var count = reply.ReadUInt32();
        for (var i = 0; i < count; i++)
        {
            var name = reply.ReadBytes().Span;

            // The long name, a line as "ls -l" would print it.
            reply.ReadBytes();
            var attributes = reply.ReadAttributes();
            if (name.SequenceEqual("."u8) || name.SequenceEqual(".."u8))
            {
                continue;
            }

            if (name.Length > MaxNameLength)
            {
                throw RemoteFailures.Malformed();
            }

            var kind = attributes.Type switch
            {
                FileType.Folder => EntryKind.Folder,
                FileType.Link => EntryKind.FolderLink,
                _ => EntryKind.File,
            };
            page.Add(new FolderEntry(Encoding.UTF8.GetString(name), kind));
        }

        return count > 0;
    }

    private async Task<RemoteConnection> LogInAsync(SshLogin login, TimeSpan timeout)
    {
        try
        {
            var extensions = await StartAsync(login, root, timeout);

            // A server with OpenSSH's extensions supports larger reads.
            if (extensions.AsSpan().IndexOf("fsync@openssh.com"u8) >= 0)
            {
                _readSize = Request.DataSize;
            }

            return this;
        }
        catch (Exception exception)
        {
            Dispose();
            throw login.Explain(exception);
        }
    }

    /// <summary>Changes each link in the page to a file, unless its target is a folder.</summary>
    private async ValueTask MarkFileLinksAsync(SourceAddress folder, List<FolderEntry> page, CancellationToken cancellationToken)
    {
        Queue<(int Index, Request Stat)>? links = null;
        for (var i = 0; i < page.Count; i++)
        {
            if (page[i].Kind == EntryKind.FolderLink)
            {
                var stat = Post(SftpPackets.Create(PacketType.Stat, folder.Path, page[i].Name));
                links ??= new();
                links.Enqueue((i, stat));
                Flush();
            }
        }

        if (links is null)
        {
            return;
        }

        foreach (var (index, stat) in links)
        {
            using (stat)
            {
                await stat.WaitAsync(cancellationToken);
                if (new SftpReply(stat).Type != PacketType.Attributes || ParseAttributes(stat, folder).Type != FileType.Folder)
                {
                    page[index] = page[index] with { Kind = EntryKind.File };
                }
            }
        }
    }

    /// <summary>Sends a request for a real path, and returns that if it lies inside the prefix.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<ReadOnlyMemory<byte>> ResolveWithinRootAsync(
        Request resolve,
        SourceAddress address,
        CancellationToken cancellationToken)
    {
        await SendAsync(resolve, cancellationToken);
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

    // If the whole root is gone, that is a transient failure and not the fault of one path.
    private ValueTask RefreshRootIfRefusedAsync(Request answered, CancellationToken cancellationToken)
    {
        if (new SftpReply(answered).Status is SftpStatus.NoSuchFile or SftpStatus.PermissionDenied)
        {
            return new ValueTask(RefreshRootAsync(cancellationToken));
        }

        return ValueTask.CompletedTask;
    }

    /// <summary>Resolves the root again and remembers its real path. Throws if it cannot be reached.</summary>
    private async Task<byte[]> RefreshRootAsync(CancellationToken cancellationToken)
    {
        using var stat = Post(SftpPackets.Create(PacketType.Stat, root.Path));
        using var resolve = SftpPackets.Create(PacketType.RealPath, root.Path);
        await SendAsync(resolve, cancellationToken);
        await stat.WaitAsync(cancellationToken);
        var reply = new SftpReply(resolve);
        if (new SftpReply(stat).Type != PacketType.Attributes || reply.Type != PacketType.Name)
        {
            throw RemoteFailures.RootMissing(root);
        }

        var realRoot = reply.ReadSingleName().Span.TrimEnd((byte)'/').ToArray();
        _realRoot = realRoot;
        return realRoot;
    }
}
