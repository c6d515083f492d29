using System.Collections.Concurrent;

namespace Storage.Core.S3.Http;

/// <summary>Remembers each bucket's address, and the region the store said it lives in.</summary>
internal sealed class BucketDirectory(S3ClientOptions options)
{
    private const int MostRemembered = 1024;

    private readonly ConcurrentDictionary<string, BucketAddress> _addresses = new();

    public BucketAddress Find(string bucket) => _addresses.TryGetValue(bucket, out var address) ? address : Place(bucket, options.Region);

    public BucketAddress Place(string bucket, string region)
    {
        if (_addresses.Count >= MostRemembered)
        {
            _addresses.Clear();
        }

        return _addresses[bucket] = new BucketAddress(options, bucket, region);
    }
}
