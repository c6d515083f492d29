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

internal sealed record SqsQueueLocation(string Url) : QueueLocation(Url)
{
    public override bool IsRemote => true;

    public override IMessageQueue CreateQueue(IServiceProvider services) =>
        new SqsQueue(CreateClient(services.GetRequiredService<AwsEnvironment>()), Url);

    public AmazonSQSClient CreateClient(AwsEnvironment aws) => new(new AmazonSQSConfig
    {
        ServiceURL = aws.SqsEndpoint?.ToString() ?? new Uri(Url).GetLeftPart(UriPartial.Authority),
        AuthenticationRegion = AwsEnvironment.RegionOfQueue(Url) ?? aws.Region ?? AwsEnvironment.DefaultRegion,

        // The pipeline has its own deadlines and backoff. One retry covers a connection that closed while idle.
        RetryMode = RequestRetryMode.Standard,
        MaxErrorRetry = 1,
        MaxConnectionsPerServer = 512,
    });
}
