using Storage.Core.S3.Signing;

namespace Storage.Core.S3.Http;

/// <summary>Where one bucket's requests go, and the region they are signed for.</summary>
internal sealed class BucketAddress
{
    public BucketAddress(S3ClientOptions options, string bucket, string region)
    {
        if (!S3Rules.IsBucketName(bucket))
        {
            throw new ArgumentException(
                $"'{bucket}' is not a bucket's name. Use letters, digits, '.' and '-', without 's3://' or a path.");
        }

        if (S3Rules.IsDirectoryBucket(bucket))
        {
            throw new S3Exception(
                0, "InvalidBucketName", $"{bucket} is a directory bucket, which is not supported. Use a general purpose bucket.");
        }

        var endpoint = options.Endpoint ?? AmazonEndpoints.For(region, options);
        var usesPathStyle = options.UsePathStyle ?? options.Endpoint is not null;
        var hasDnsName = endpoint.HostNameType == UriHostNameType.Dns;
        var isInHost = !usesPathStyle && hasDnsName && S3Rules.FitsInHostName(bucket);
        var subdomain = isInHost ? bucket + "." : "";
        var hostName = hasDnsName ? endpoint.IdnHost : endpoint.Host;
        var port = endpoint.IsDefaultPort ? "" : $":{endpoint.Port}";
        Host = subdomain + hostName + port;
        Origin = $"{endpoint.Scheme}://{Host}";
        PathPrefix = endpoint.AbsolutePath.TrimEnd('/') + (isInHost ? "" : "/" + bucket);
        Bucket = bucket;
        Region = region;
        Signer = new SigV4Signer(region, "s3");
    }

    public string Bucket { get; }

    public string Host { get; }

    public string Origin { get; }

    /// <summary>What comes between the origin and a key's leading slash.</summary>
    public string PathPrefix { get; }

    public string Region { get; }

    public SigV4Signer Signer { get; }

    /// <summary>Whether the store has named or accepted <see cref="Region"/> as the bucket's.</summary>
    public bool IsRegionConfirmed { get; set; }

    /// <summary>The latest run of <see cref="RegionLookup"/> for this address.</summary>
    public Task? Lookup { get; set; }

    public long LookupStartedAt { get; set; }
}
