using Amazon.Runtime;
using Amazon.S3;

namespace Testing.Servers;

/// <summary>An S3 store, with AWS's own SDK as the independent witness of what is in it.</summary>
public abstract class S3Server : TestServer
{
    public AmazonS3Client Sdk => field ??= CreateSdk(Url);

    public static AmazonS3Client CreateSdk(string url, int retries = 2) => new(TestEnvironment.AccessKey, TestEnvironment.SecretKey, new AmazonS3Config
    {
        ServiceURL = url,
        AuthenticationRegion = "us-east-1",
        ForcePathStyle = true,
        MaxErrorRetry = retries,
        RequestChecksumCalculation = RequestChecksumCalculation.WHEN_REQUIRED,
        ResponseChecksumValidation = ResponseChecksumValidation.WHEN_REQUIRED,
        HttpClientFactory = new TrustingClients(),
    });

    public async Task<TestBucket> CreateBucketAsync(string? name = null)
    {
        await StartAsync();
        var bucket = new TestBucket(Sdk, name ?? $"b{Guid.NewGuid():N}");
        await Sdk.PutBucketAsync(bucket.Name);
        return bucket;
    }

    protected override async Task ProbeAsync()
    {
        using var sdk = CreateSdk(Url, retries: 0);
        var bucket = new TestBucket(sdk, "probe");
        if ((await sdk.ListBucketsAsync()).Buckets is not { Count: > 0 })
        {
            await sdk.PutBucketAsync(bucket.Name);
        }

        await bucket.PutAsync("probe", [1]);
    }

    private sealed class TrustingClients : HttpClientFactory
    {
        public override HttpClient CreateHttpClient(IClientConfig clientConfig) => TestCertificate.CreateTrustingClient();
    }
}
