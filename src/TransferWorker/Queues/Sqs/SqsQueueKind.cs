using System.Text.RegularExpressions;
using Amazon;
using Amazon.Runtime;
using Amazon.SQS;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Queues.Sqs;

internal sealed class SqsQueueKind : IQueueKind
{
    public QueueLocation? TryParse(string text, Section section) =>
        Locations.TryParseHttpUrl(text) is { AbsolutePath.Length: > 1 } ? new SqsQueueLocation(text.TrimEnd('/')) : null;
}

internal sealed partial record SqsQueueLocation(string Url) : QueueLocation(Url)
{
    public override bool IsRemote => true;

    public override IMessageQueue CreateQueue(IServiceProvider services) =>
        new SqsQueue(CreateClient(services.GetRequiredService<AwsEnvironment>()), Url);

    public AmazonSQSClient CreateClient(AwsEnvironment aws)
    {
        var config = new AmazonSQSConfig
        {
            // The pipeline has its own deadlines and backoff. One retry covers a connection that closed while idle.
            RetryMode = RequestRetryMode.Standard,
            MaxErrorRetry = 1,
            MaxConnectionsPerServer = 512,
        };
        SetEndpoint(config, aws);
        return new AmazonSQSClient(config);
    }

    private void SetEndpoint(AmazonSQSConfig config, AwsEnvironment aws)
    {
        var url = new Uri(Url);
        var region = AwsEnvironment.RegionOfQueue(Url) ?? aws.Region ?? AwsEnvironment.DefaultRegion;
        var publicHost = PublicHost().Match(url.Host);
        if (aws.SqsEndpoint is null && publicHost.Success && (aws.UseFips || aws.UseDualStack))
        {
            config.IgnoreConfiguredEndpointUrls = true;
            config.RegionEndpoint = RegionEndpoint.GetBySystemName(region);
            config.UseFIPSEndpoint = aws.UseFips || publicHost.Groups["fips"].Success;
            config.UseDualstackEndpoint = aws.UseDualStack || publicHost.Groups["dualStack"].Success;
            return;
        }

        config.ServiceURL = aws.SqsEndpoint?.ToString() ?? url.GetLeftPart(UriPartial.Authority);
        config.AuthenticationRegion = region;

        // Left unset, the SDK reads these from the environment, and then refuses a ServiceURL.
        config.UseFIPSEndpoint = false;
        config.UseDualstackEndpoint = false;
    }

    // Not a VPC endpoint or an emulator, whose host was chosen on purpose.
    [GeneratedRegex(
        @"^(sqs(?<fips>-fips)?\.[a-z0-9-]+|([a-z0-9-]+\.)?queue)\."
        + @"(amazonaws\.(com|com\.cn|eu)|c2s\.ic\.gov|sc2s\.sgov\.gov|cloud\.adc-e\.uk|csp\.hci\.ic\.gov"
        + @"|(?<dualStack>api\.(aws|amazonwebservices\.(com\.cn|eu))))\z",
        RegexOptions.ExplicitCapture)]
    private static partial Regex PublicHost();
}
