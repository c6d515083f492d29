using Microsoft.AspNetCore.Http;
using Microsoft.Net.Http.Headers;
using Storage.Core.S3;
using TransferWorker.Actions.Sinks.Transfer;
using TransferWorker.Platform;
using TransferWorker.Stores.Folder;

namespace TransferWorker.Gateway;

/// <summary>A folder store's files. Their type follows from their names, and their tag from their time and size.</summary>
internal sealed class FolderFiles(string root, FolderStore store) : IStoredFiles
{
    private const int NamesHeld = 1024;

    private static readonly EnumerationOptions WithoutLinks = new() { IgnoreInaccessible = true, AttributesToSkip = FileAttributes.ReparsePoint };
    private static readonly Comparer<string> Descending = Comparer<string>.Create((left, right) => S3Rules.CompareKeys(right, left));

    public async Task ServeAsync(GatewayCall call, string key)
    {
        await using var file = Open(PathOf(key));
        var (http, modified) = (call.Http, File.GetLastWriteTimeUtc(file.SafeFileHandle));
        var result = TypedResults.Stream(file, ContentTypes.Choose(null, key), null, modified, new EntityTagHeaderValue(TagOf(modified, file.Length)), enableRangeProcessing: true);
        await result.ExecuteAsync(http);
        if (!http.Response.HasStarted && http.Response.StatusCode >= StatusCodes.Status400BadRequest)
        {
            throw new Refusal(http.Response.StatusCode, "The file does not meet the request's condition or range.");
        }

        call.Metrics.CountBytes(call.Route.Name, "out", http.Response.HasStarted ? http.Response.ContentLength ?? 0 : 0);
    }

    public Task DeleteAsync(string key, CancellationToken cancellationToken)
    {
        var path = PathOf(key);
        try
        {
            if (File.Exists(path))
            {
                File.Delete(path);
                DurableFolder.Flush(Path.GetDirectoryName(path)!);
            }

            return Task.CompletedTask;
        }
        catch (Exception exception) when (exception is IOException or UnauthorizedAccessException)
        {
            throw store.Explain(exception, path);
        }
    }

    public Task<List<ListedFile>> ListAsync(string prefix, string? after, int count, CancellationToken cancellationToken) =>
        Task.FromResult<List<ListedFile>>(Directory.Exists(root) ? [.. Walk("", prefix, after ?? "").Take(count)] : []);

    public ValueTask<PresignedRequest> PresignGetAsync(string key, TimeSpan lifetime, string disposition, CancellationToken cancellationToken) => throw NoUrls();

    public ValueTask<PresignedRequest> PresignPutAsync(string key, TimeSpan lifetime, long length, PutOptions options, CancellationToken cancellationToken) => throw NoUrls();

    private static Refusal NoUrls() => new(StatusCodes.Status409Conflict, "This route stores to a folder, which has no URLs of its own. Use /files.");

    private static string TagOf(DateTime modified, long length) => $"\"{modified.Ticks:x}-{length:x}\"";

    private static FileStream Open(string path)
    {
        try
        {
            return File.Exists(path) ? new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, bufferSize: 0) : throw Refusal.NotFound();
        }
        catch (FileNotFoundException)
        {
            throw Refusal.NotFound();
        }
    }

    /// <summary>The store makes no links, so one that is there may lead anywhere.</summary>
    private string PathOf(string key)
    {
        for (var step = key; step is { Length: > 0 }; step = Path.GetDirectoryName(step))
        {
            if (new FileInfo(store.PathOf(step)).LinkTarget is not null)
            {
                throw Refusal.NotFound();
            }
        }

        return store.PathOf(key);
    }

    /// <summary>In order, holding only the next names of each folder however large it is. A folder's key ends in a slash.</summary>
    private IEnumerable<ListedFile> Walk(string folder, string prefix, string after)
    {
        for (var (last, hasMore) = ("", true); hasMore;)
        {
            var next = new PriorityQueue<FileSystemInfo, string>(Descending);
            foreach (var entry in new DirectoryInfo(Path.Join(root, folder)).EnumerateFileSystemInfos("*", WithoutLinks))
            {
                var key = folder + entry.Name + (entry is DirectoryInfo ? "/" : "");
                if (IsWanted(key) && S3Rules.CompareKeys(key, last) > 0 && key != $"{StagingFolder.Name}/")
                {
                    next.Enqueue(entry, key);
                    _ = next.Count > NamesHeld && next.TryDequeue(out _, out _);
                }
            }

            hasMore = next.Count == NamesHeld;
            foreach (var (entry, key) in next.UnorderedItems.OrderByDescending(item => item.Priority, Descending))
            {
                last = key;
                foreach (var found in entry is FileInfo file ? Describe(file, key) : Walk(key, prefix, after))
                {
                    yield return found;
                }
            }
        }

        bool IsWanted(string key) => (key.StartsWith(prefix, StringComparison.Ordinal) || Holds(key, prefix)) && (S3Rules.CompareKeys(key, after) > 0 || Holds(key, after));

        static bool Holds(string key, string other) => key.EndsWith('/') && other.StartsWith(key, StringComparison.Ordinal);

        static IEnumerable<ListedFile> Describe(FileInfo file, string key) => file.Exists ? [new(key, file.Length, TagOf(file.LastWriteTimeUtc, file.Length), file.LastWriteTimeUtc)] : [];
    }
}
