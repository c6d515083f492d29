using System.Runtime.CompilerServices;
using SMBLibrary;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;

namespace TransferWorker.Sources.Smb;

/// <summary>Reads from the share that a prefix names. The server follows links unseen, so only their folders' ids give them away.</summary>
internal sealed class SmbConnection(SourceAddress root) : SmbTransport
{
    // No open file has a handle of these bytes alone.
    private const byte Closed = 0xFF;

    private readonly string _share = root.Path.Split('/')[0];
    private string _description = "";
    private int _readSize;

    public override string Description => _description;

    public override int ReadSize => _readSize;

    public override bool KeepsOrder => false;

    public static Func<Task<RemoteConnection>> LoginFor(SmbSettings source) => () => new SmbConnection(source.Prefix.Root!).LogInAsync(source);

    public override ValueTask<RemoteFile> OpenFileAsync(SourceAddress file, CancellationToken cancellationToken) => OpenAsync(file, isFolder: false, cancellationToken);

    public override async ValueTask<byte[]> OpenFolderAsync(SourceAddress folder, CancellationToken cancellationToken) =>
        (await OpenAsync(folder, isFolder: true, cancellationToken)).Handle;

    public override async ValueTask<bool> ReadFolderAsync(byte[] handle, SourceAddress folder, List<FolderEntry> page, CancellationToken cancellationToken)
    {
        // Two at once, so that a small folder's end comes in the same round trip as its names. Either may be served first.
        using Request first = Post(SmbMessages.QueryFolder(handle, ReadSize)), second = SmbMessages.QueryFolder(handle, ReadSize);
        await SendAsync(second, cancellationToken);
        await first.WaitAsync(cancellationToken);
        var (firstHadEntries, secondHadEntries) = (TryAddEntries(first, folder, page), TryAddEntries(second, folder, page));
        return firstHadEntries && secondHadEntries;
    }

    public override ValueTask<string> ResolveAsync(SourceAddress folder, CancellationToken cancellationToken) => new(folder.Path);

    public override Request PostRead(byte[] handle, long offset, int count) => Post(SmbMessages.Read(handle, offset, count));

    public override ReadOnlyMemory<byte> DataIn(Request read, SourceAddress file) =>
        SmbMessages.StatusOf(read) == NTStatus.STATUS_END_OF_FILE ? default : SmbMessages.OutputOf(Succeeded(read, file));

    // By closing it: while a file is open, Samba keeps repeating the time it had at the start.
    public override Request PostLastStat(byte[] handle)
    {
        var close = Post(SmbMessages.Close(handle, asksForStamp: true));
        Array.Fill(handle, Closed);
        return close;
    }

    public override FileStamp? StampIn(Request stat, SourceAddress file) => SmbMessages.StampIn(Succeeded(stat, file));

    public override void CloseHandle(byte[] handle)
    {
        if (handle.AsSpan().ContainsAnyExcept(Closed))
        {
            Post(SmbMessages.Close(handle, asksForStamp: false)).Dispose();
            Flush();
        }
    }

    private static Request Succeeded(Request request, SourceAddress address) =>
        SmbMessages.StatusOf(request) is not NTStatus.STATUS_SUCCESS and var status ? throw SmbStatus.Explain(status, address) : request;

    private static bool TryAddEntries(Request query, SourceAddress folder, List<FolderEntry> page)
    {
        if (SmbMessages.StatusOf(query) is NTStatus.STATUS_NO_MORE_FILES or NTStatus.STATUS_NO_SUCH_FILE)
        {
            return false;
        }

        SmbMessages.AddEntries(Succeeded(query, folder), page);
        return true;
    }

    private async Task<RemoteConnection> LogInAsync(SmbSettings source)
    {
        using var deadline = new CancellationTokenSource(source.Timeout);
        try
        {
            (_description, _readSize) = await new SmbLogin(this, source, deadline.Token).RunAsync(_share);
            return this;
        }
        catch
        {
            Dispose();
            throw;
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<RemoteFile> OpenAsync(SourceAddress address, bool isFolder, CancellationToken cancellationToken)
    {
        using var create = SmbMessages.Create(PathInShare(address), isFolder);
        await SendAsync(create, cancellationToken);
        if (SmbStatus.IsMissing(SmbMessages.StatusOf(create)))
        {
            await RequireRootAsync(cancellationToken);
        }

        return SmbMessages.FileIn(Succeeded(create, address));
    }

    private async Task RequireRootAsync(CancellationToken cancellationToken)
    {
        using var create = SmbMessages.Create(PathInShare(root), isFolder: true);
        await SendAsync(create, cancellationToken);
        if (SmbStatus.IsMissing(SmbMessages.StatusOf(create)))
        {
            throw RemoteFailures.RootMissing(root);
        }

        if (SmbMessages.StatusOf(create) == NTStatus.STATUS_SUCCESS)
        {
            CloseHandle(SmbMessages.FileIn(create).Handle);
        }
    }

    // Checked here, as names from a listing have not been through the URL's parser.
    private ReadOnlySpan<char> PathInShare(SourceAddress address) => address.Path.AsSpan().ContainsAny('\\', ':', '\0') || UrlPath.HasDotSegment(address.Path)
        ? throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{address} is not allowed: in SMB, a backslash, a colon or dots would name something else.")
        : address.Path.AsSpan(_share.Length).Trim('/');
}
