using System.Text.RegularExpressions;
using Storage.Core.S3;
using TransferWorker.Configuration;

namespace TransferWorker.Platform;

/// <summary>The standard AWS variables for region and endpoints.</summary>
internal sealed partial record AwsEnvironment(string? Region, Uri? S3Endpoint, Uri? SqsEndpoint)
{
    public const string DefaultRegion = "us-east-1";

    private const string RegionPattern = "(?<region>[a-z]{2,4}(-[a-z]+)+-[0-9]+)";

    public static AwsEnvironment Read(Section variables)
    {
        var endpoint = variables.Get("AWS_ENDPOINT_URL", Locations.ParseEndpoint);
        return new AwsEnvironment(
            variables.Get("AWS_REGION", ParseRegion) ?? variables.Get("AWS_DEFAULT_REGION", ParseRegion),
            variables.Get("AWS_ENDPOINT_URL_S3", Locations.ParseEndpoint, endpoint),
            variables.Get("AWS_ENDPOINT_URL_SQS", Locations.ParseEndpoint, endpoint));
    }

    public static string ParseRegion(string text)
    {
        if (!S3Rules.IsRegionName(text))
        {
            throw new FormatException($"'{text}' is not a region. Write it like eu-west-1.");
        }

        return text;
    }

    public static string? RegionOfQueue(string? url)
    {
        var match = QueueHost().Match(url ?? "");
        return match.Success ? match.Groups["region"].Value : null;
    }

    [GeneratedRegex($@"^https?://([^/]*\.)?(sqs(-fips)?\.{RegionPattern}\.|{RegionPattern}\.queue\.)", RegexOptions.ExplicitCapture)]
    private static partial Regex QueueHost();
}
