using System.Text.RegularExpressions;
using Amazon.Runtime;
using Amazon.SQS;

namespace TransferWorker.Platform;

/// <summary>The standard AWS variables for region and endpoints.</summary>
internal sealed partial record AwsEnvironment(string? Region, Uri? S3Endpoint, Uri? SqsEndpoint)
{
    public const string DefaultRegion = "us-east-1";

    public static string? RegionOfQueue(string? url) => QueueHost().Match(url ?? "") is { Success: true } match ? match.Groups["region"].Value : null;

    public AmazonSQSClient CreateSqsClient(string queueUrl) => new(new AmazonSQSConfig
    {
        ServiceURL = SqsEndpoint?.ToString() ?? new Uri(queueUrl).GetLeftPart(UriPartial.Authority),
        AuthenticationRegion = RegionOfQueue(queueUrl) ?? Region ?? DefaultRegion,

        // The pipeline has its own deadlines and backoff. One retry covers a connection that closed while idle.
        RetryMode = RequestRetryMode.Standard,
        MaxErrorRetry = 1,
        MaxConnectionsPerServer = 512,
    });

    [GeneratedRegex(@"^https?://([^/]*\.)?(sqs(-fips)?\.(?<region>[a-z]{2,4}(-[a-z]+)+-[0-9]+)\.|(?<region>[a-z]{2,4}(-[a-z]+)+-[0-9]+)\.queue\.)", RegexOptions.ExplicitCapture)]
    private static partial Regex QueueHost();
}
