using Storage.Core.S3;

namespace TransferWorker.Gateway;

/// <summary>What a store holds, as the gateway gives it back. Keys here include the route's prefix.</summary>
internal interface IStoredFiles
{
    /// <summary>Answers a GET or HEAD, with its range and conditions.</summary>
    Task ServeAsync(GatewayCall call, string key);

    Task DeleteAsync(string key, CancellationToken cancellationToken);

    /// <summary>The first files after a key, in the order of their keys' UTF-8 bytes.</summary>
    Task<List<ListedFile>> ListAsync(string prefix, string? after, int count, CancellationToken cancellationToken);

    ValueTask<PresignedRequest> PresignGetAsync(string key, TimeSpan lifetime, string disposition, CancellationToken cancellationToken);

    ValueTask<PresignedRequest> PresignPutAsync(
        string key, TimeSpan lifetime, long length, PutOptions options, CancellationToken cancellationToken);
}
