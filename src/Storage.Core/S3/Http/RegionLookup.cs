using Storage.Common;

namespace Storage.Core.S3.Http;

/// <summary>Asks the store for a bucket's region with HeadBucket. That needs no right: a refusal names the region too.</summary>
/// <param name="options">The client's settings.</param>
/// <param name="buckets">Where an answer is kept.</param>
/// <param name="headBucket">Sends one HeadBucket to an address.</param>
internal sealed class RegionLookup(
    S3ClientOptions options, BucketDirectory buckets, Func<BucketAddress, S3Credentials, CancellationToken, Task<S3Reply>> headBucket)
{
    // A client that only presigns may have no route to the store, and must not wait for it long or often.
    private static readonly TimeSpan LookupTimeout = TimeSpan.FromSeconds(3);
    private static readonly TimeSpan MinInterval = TimeSpan.FromMinutes(1);

    private readonly Lock _lock = new();
    private readonly bool _hasRegions =
        options.Region != "auto" && KnownStores.FeaturesOf(options.Endpoint).HasFlag(StoreFeatures.Regions);

    /// <summary>The bucket's address after the lookup, which callers share. It is unchanged if the lookup failed.</summary>
    public async Task<BucketAddress> RefreshAsync(BucketAddress address, S3Credentials credentials, CancellationToken cancellationToken)
    {
        if (!_hasRegions)
        {
            return address;
        }

        await JoinOrStartAsync(address, credentials).WaitAsync(cancellationToken).ConfigureAwait(false);
        return buckets.GetOrAdd(address.Bucket);
    }

    private Task JoinOrStartAsync(BucketAddress address, S3Credentials credentials)
    {
        lock (_lock)
        {
            if (address.Lookup is null || options.TimeProvider.GetElapsedTime(address.LookupStartedAt) > MinInterval)
            {
                address.LookupStartedAt = options.TimeProvider.GetTimestamp();
                address.Lookup = AskAsync(address, credentials);
            }

            return address.Lookup;
        }
    }

    private async Task AskAsync(BucketAddress address, S3Credentials credentials)
    {
        using var deadline = new CancellationTokenSource(LookupTimeout, options.TimeProvider);
        try
        {
            using var reply = await headBucket(address, credentials, deadline.Token).ConfigureAwait(false);
            Record(reply, address);
        }
        catch (Exception exception) when (NetworkFailures.Is(exception, CancellationToken.None))
        {
            // The region in use may well be right.
        }
    }

    private void Record(S3Reply reply, BucketAddress address)
    {
        // Another store that accepts the signature has proved the region, whatever it calls the bucket's location.
        var isProved = reply.IsSuccess && options.Endpoint is not null;
        var region = isProved ? address.Region : reply.Header("x-amz-bucket-region");
        if (region == address.Region)
        {
            address.IsRegionConfirmed = true;
        }
        else if (S3Rules.IsRegionName(region))
        {
            buckets.SetRegion(address.Bucket, region!);
        }
    }
}
