using System.Buffers;
using Storage.Core.Buffers;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Stores.Folder;

/// <summary>A folder of plain files, named by their keys. It keeps bytes only: no type, metadata or tags.</summary>
internal sealed class FolderStore(string root, BlockPool pool) : IObjectStore
{
    private const int NoSpace = 28;
    private const int OverQuota = 122;
    private const int ProbeSize = 64 * 1024;

    private static readonly SearchValues<char> NotInWindowsNames = SearchValues.Create("\\:*?\"<>|");

    private readonly StagingFolder _staging = new(root);

    public ValueTask<Completion> PutAsync(ReadOnlyMemory<char> key, ReadOnlySequence<byte> content, PutOptions options, CancellationToken cancellationToken)
    {
        var path = PathOf(key.Span);
        try
        {
            using var file = _staging.CreateFile();
            foreach (var segment in content)
            {
                file.Write(segment.Span);
            }

            return new(Publish(file, path, options));
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw Explain(exception, path);
        }
    }

    public async ValueTask<Completion> UploadAsync(ReadOnlyMemory<char> key, SourceStream content, PutOptions options, CancellationToken cancellationToken)
    {
        var path = PathOf(key.Span);
        try
        {
            using var file = _staging.CreateFile();
            for (var hasMore = true; hasMore;)
            {
                using var block = pool.CreateChain(BlockPool.BlockSize, expectsToFill: true);
                await block.FillAsync(content, cancellationToken);
                file.Write(block.Content.FirstSpan);
                hasMore = block.IsFull;
            }

            return Publish(file, path, options);
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw Explain(exception, path);
        }
    }

    public ValueTask<long?> FindAsync(ReadOnlyMemory<char> key, CancellationToken cancellationToken) => new(new FileInfo(PathOf(key.Span)) is { Exists: true } file ? file.Length : null);

    public bool SharesServiceWith(SourceAddress source) => false;

    public Task ProbeAsync(string key, PutOptions options, CancellationToken cancellationToken)
    {
        try
        {
            using var file = _staging.CreateFile();
            file.Write(new byte[ProbeSize]);
            return Task.CompletedTask;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw Explain(exception, root);
        }
    }

    private static Completion Publish(StagedFile file, string path, PutOptions options)
    {
        var folder = Path.GetDirectoryName(path)!;
        DurableFolder.Create(folder);
        var isNew = file.Publish(path, overwrite: !options.IfNotExists);
        DurableFolder.Flush(folder);
        return isNew ? Completion.Stored(file.Length) : Completion.Skipped;
    }

    public string PathOf(ReadOnlySpan<char> key)
    {
        // A key has no ".." between slashes, but Windows also splits at a backslash.
        var isStaging = key.StartsWith(StagingFolder.Name, StringComparison.OrdinalIgnoreCase) && key[StagingFolder.Name.Length..] is [] or ['/', ..];
        return isStaging || (OperatingSystem.IsWindows() && key.ContainsAny(NotInWindowsNames))
            ? throw TransferException.Permanent(Stage.Store, Reason.Rejected, "The key is not a usable file name in this folder. Clean its values with |slug or |token.")
            : Path.Join(root, key);
    }

    public TransferException Explain(Exception exception, string path)
    {
        if (exception is PathTooLongException || (path != root && Directory.Exists(path)) || HasFileForFolder(path))
        {
            return TransferException.Permanent(Stage.Store, Reason.Rejected, $"{path} cannot be written: a name in it is too long, or is taken by a file or folder of the other kind.");
        }

        var reason = exception is UnauthorizedAccessException ? Reason.Forbidden : exception.HResult is NoSpace or OverQuota ? Reason.DiskFull : Reason.Unavailable;
        return TransferException.Outage(reason, $"{root}: {exception.Message}");
    }

    private bool HasFileForFolder(string path) => Path.GetDirectoryName(path) is { } parent && parent.Length > root.Length && (File.Exists(parent) || HasFileForFolder(parent));
}
