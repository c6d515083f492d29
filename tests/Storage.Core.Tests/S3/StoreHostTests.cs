using System.Buffers;
using Amazon;
using Amazon.Runtime;
using Amazon.S3;
using Amazon.S3.Model;
using Storage.Core.S3;
using Storage.Core.S3.Http;
using ChecksumMode = Storage.Core.S3.ChecksumMode;

namespace Storage.Core.Tests.S3;

/// <summary>What follows from a store's host name. Nothing here connects to such a host.</summary>
public sealed class StoreHostTests : ClientTest
{
    private const string R2 = "https://0123.eu.r2.cloudflarestorage.com";
    private const string Gcs = "https://storage.googleapis.com";

    // Without keys nothing can be signed, so nothing is sent.
    private static readonly S3ClientOptions Unsendable = new() { Credentials = new NoCredentials() };

    [Theory]
    [InlineData(false, false)]
    [InlineData(true, false)]
    [InlineData(false, true)]
    [InlineData(true, true)]
    public void Every_regions_host_is_the_one_that_the_SDK_gives(bool fips, bool dualStack)
    {
        var options = Unsendable with { UseFipsEndpoint = fips, UseDualStackEndpoint = dualStack };

        // China has no FIPS hosts, and the SDK's names for a whole partition are no regions.
        var regions = RegionEndpoint.EnumerableAllRegions
            .Where(region => char.IsAsciiDigit(region.SystemName[^1]) && !(fips && region.PartitionName == "aws-cn"))
            .ToList();

        Assert.Contains(regions, region => region.SystemName == "eusc-de-east-1");
        Assert.All(regions, region =>
        {
            using var sdk = new AmazonS3Client(new AnonymousAWSCredentials(), new AmazonS3Config
            {
                RegionEndpoint = region,
                UseFIPSEndpoint = fips,
                UseDualstackEndpoint = dualStack,
                IgnoreConfiguredEndpointUrls = true,
            });
            foreach (var bucket in new[] { "photos", "my.photos" })
            {
                var expected = sdk.DetermineServiceOperationEndpoint(new GetObjectRequest { BucketName = bucket, Key = "k" });
                var address = new BucketAddress(options, bucket, region.SystemName);
                Assert.Equal(expected.URL.TrimEnd('/'), address.Origin + address.PathPrefix);
            }
        });
    }

    [Theory]
    [InlineData(R2, ChecksumMode.Auto, "content-md5")]
    [InlineData(Gcs, ChecksumMode.Auto, "content-md5")]
    [InlineData(R2, ChecksumMode.Crc32, "x-amz-checksum-crc32")]
    [InlineData("https://storage.googleapis.com.example.com", ChecksumMode.Auto, "x-amz-checksum-crc32")]
    public void Auto_is_a_checksum_that_the_store_takes(string endpoint, ChecksumMode mode, string header)
    {
        using var sender = new S3Sender(Unsendable with { Endpoint = new Uri(endpoint), Checksum = mode });
        using var request = sender.CreateRequest(HttpMethod.Put, "bucket", "k");

        sender.Protection.AttachPayload(request, new ReadOnlySequence<byte>(new byte[1]));

        Assert.Equal(header, Assert.Single(request.Headers.Sorted.ToArray()).Name);
    }

    [Theory]
    [InlineData(R2, 1L << 30, false)]
    [InlineData(R2, 1, true)]
    [InlineData(Gcs, 1L << 30, false)]
    public async Task A_copy_in_parts_is_not_begun_where_its_source_cannot_be_pinned(string endpoint, long length, bool ifNotExists)
    {
        using var client = new S3Client(Unsendable with { Endpoint = new Uri(endpoint) });
        var source = new CopySource("from", "k", null, "\"e\"", length);
        var options = new PutOptions { IfNotExists = ifNotExists };

        var error = await Assert.ThrowsAsync<S3Exception>(() => client.CopyAsync(source, "to", "k", options, default));

        Assert.Equal(("NotImplemented", false), (error.Code, error.IsTransient));
    }

    [Fact]
    public async Task A_copy_says_nothing_of_tags_to_a_store_that_has_none()
    {
        await using var server = new ScriptedServer(exchange =>
            exchange.ReplyAsync(200, "<CopyObjectResult><ETag>e</ETag></CopyObjectResult>"));
        using var sender = new S3Sender(OptionsFor(server.Url));
        var copier = new ObjectCopier(sender) { Features = KnownStores.FeaturesOf(new Uri(R2)) };

        await copier.CopyAsync(new CopySource("from", "k", null, "\"e\"", 1), "to", "k", new(), default);

        var request = Assert.Single(server.Requests);
        Assert.Equal((null, "\"e\""), (request["x-amz-tagging-directive"], request["x-amz-copy-source-if-match"]));
    }

    private sealed class NoCredentials : IS3CredentialsProvider
    {
        public ValueTask<S3Credentials> GetCredentialsAsync(S3Credentials? expired, CancellationToken cancellationToken) =>
            throw new InvalidOperationException("A request was about to be sent.");
    }
}
