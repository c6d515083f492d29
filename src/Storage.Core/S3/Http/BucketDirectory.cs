using System.Collections.Concurrent;

namespace Storage.Core.S3.Http;

/// <summary>Remembers each bucket's address, and the region the store said it lives in.</summary>
internal sealed class BucketDirectory(S3ClientOptions options)
{
    private const int MaxEntries = 1024;

    private readonly ConcurrentDictionary<string, BucketAddress> _addresses = new();

    public BucketAddress GetOrAdd(string bucket)
    {
        if (_addresses.TryGetValue(bucket, out var address))
        {
            return address;
        }

        if (_addresses.Count >= MaxEntries)
        {
            _addresses.Clear();
        }

        return _addresses.GetOrAdd(bucket, new BucketAddress(options, bucket, options.Region));
    }

    public void SetRegion(string bucket, string region) =>
        _addresses[bucket] = new BucketAddress(options, bucket, region) { IsRegionConfirmed = true };
}
