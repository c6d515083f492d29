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
    public async Task ServeAsync(GatewayCall call, string key)
    {
        await using var file = Open(PathOf(key));
        var response = call.Http.Response;
        var modified = File.GetLastWriteTimeUtc(file.SafeFileHandle);
        var result = TypedResults.Stream(
            file,
            ContentTypes.Choose(fromSource: null, key),
            lastModified: modified,
            entityTag: new EntityTagHeaderValue(FormatETag(modified, file.Length)),
            enableRangeProcessing: true);
        await result.ExecuteAsync(call.Http);
        if (!response.HasStarted && response.StatusCode >= StatusCodes.Status400BadRequest)
        {
            throw new GatewayException(response.StatusCode, "The file does not meet the request's condition or range.");
        }

        var bytesSent = response.HasStarted ? response.ContentLength.GetValueOrDefault() : 0;
        call.Metrics.CountBytes(call.Route.Name, "out", bytesSent);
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

    public Task<List<ListedFile>> ListAsync(string prefix, string? after, int count, CancellationToken cancellationToken)
    {
        var listing = new FolderListing(root, prefix, after ?? "");
        return Task.FromResult(listing.EnumerateFiles().Take(count).ToList());
    }

    public ValueTask<PresignedRequest> PresignGetAsync(
        string key, TimeSpan lifetime, string disposition, CancellationToken cancellationToken) => throw CannotPresign();

    public ValueTask<PresignedRequest> PresignPutAsync(
        string key, TimeSpan lifetime, long length, PutOptions options, CancellationToken cancellationToken) => throw CannotPresign();

    public static string FormatETag(DateTime modified, long length) => $"\"{modified.Ticks:x}-{length:x}\"";

    private static GatewayException CannotPresign() =>
        new(StatusCodes.Status409Conflict, "This route stores to a folder, which has no URLs of its own. Use /files.");

    private static FileStream Open(string path)
    {
        if (!File.Exists(path))
        {
            throw GatewayException.NotFound();
        }

        try
        {
            return new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, bufferSize: 0);
        }
        catch (FileNotFoundException)
        {
            throw GatewayException.NotFound();
        }
    }

    /// <summary>Refuses a path through a symbolic link. The store makes none, so one that is there may lead anywhere.</summary>
    private string PathOf(string key)
    {
        for (var step = key; !string.IsNullOrEmpty(step); step = Path.GetDirectoryName(step))
        {
            if (new FileInfo(store.PathOf(step)).LinkTarget is not null)
            {
                throw GatewayException.NotFound();
            }
        }

        return store.PathOf(key);
    }
}
