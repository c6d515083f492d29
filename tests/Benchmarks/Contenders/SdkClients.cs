using Amazon.Runtime;
using Amazon.S3;
using Amazon.S3.Model;
using Amazon.S3.Transfer;
using Amazon.SQS;

namespace Benchmarks.Contenders;

/// <summary>AWS's clients, set up to do the same work as ours.</summary>
internal static class SdkClients
{
    public static AmazonS3Client S3(Order order) => new(new AmazonS3Config
    {
        ServiceURL = order.S3Url,
        AuthenticationRegion = Order.Region,
        ForcePathStyle = true,

        // Over plain HTTP the payload is signed, and like us the SDK then needs no CRC32 as well.
        RequestChecksumCalculation = UsesTls(order) ? RequestChecksumCalculation.WHEN_SUPPORTED : RequestChecksumCalculation.WHEN_REQUIRED,
    });

    public static AmazonSQSClient Sqs(Order order) =>
        new(new AmazonSQSConfig { ServiceURL = new Uri(order.QueueUrl).GetLeftPart(UriPartial.Authority), AuthenticationRegion = Order.Region });

    public static TransferUtility Transfers(IAmazonS3 s3) => new(s3, new TransferUtilityConfig { ConcurrentServiceRequests = Order.PartConcurrency });

    // By default the SDK hashes the payload with SHA-256 even over TLS. Without that it sends a CRC32, as we do.
    public static TransferUtilityUploadRequest Upload(string key) => new() { BucketName = Order.Bucket, Key = key, PartSize = Order.PartSize, DisablePayloadSigning = true };

    /// <summary>Hashes the payload once, as we do: a CRC32 over TLS, and one signed SHA-256 over plain HTTP.</summary>
    public static PutObjectRequest Put(Order order, string key) =>
        new() { BucketName = Order.Bucket, Key = key, DisablePayloadSigning = UsesTls(order), UseChunkEncoding = UsesTls(order) };

    private static bool UsesTls(Order order) => order.S3Url.StartsWith("https:", StringComparison.Ordinal);
}
