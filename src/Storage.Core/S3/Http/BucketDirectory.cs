using System.Collections.Concurrent;

namespace Storage.Core.S3.Http;

/// <summary>Remembers each bucket's address, and the region the store said it lives in.</summary>
internal sealed class BucketDirectory(S3ClientOptions options)
{
    private const int MaxEntries = 1024;

    private readonly ConcurrentDictionary<string, BucketAddress> _addresses = new();

    public BucketAddress GetOrAdd(string bucket) =>
        _addresses.TryGetValue(bucket, out var address) ? address : SetRegion(bucket, options.Region);

    public BucketAddress SetRegion(string bucket, string region)
    {
        if (_addresses.Count >= MaxEntries)
        {
            _addresses.Clear();
        }

        var address = new BucketAddress(options, bucket, region);
        _addresses[bucket] = address;
        return address;
    }
}
