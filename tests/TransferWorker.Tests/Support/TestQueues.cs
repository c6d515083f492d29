using Amazon.SQS;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Platform;
using TransferWorker.Queues;
using TransferWorker.Queues.Sqs;
using TransferWorker.Queues.Sqs.Tuned;

namespace TransferWorker.Tests.Support;

internal static class TestQueues
{
    /// <summary>One receive, through a memory that is audited afterwards.</summary>
    public static async Task<QueueMessage[]> ReceiveAsync(this IMessageQueue queue, ReceiveRequest request, CancellationToken cancellationToken)
    {
        using var memory = new AuditedMessageMemory();
        return await new CopyingInbox(memory).ReceiveAsync(queue, request, cancellationToken);
    }

    public static SqsQueue OpenSqs(string url, SqsClient kind, IS3CredentialsProvider? credentials = null, Uri? endpoint = null)
    {
        var location = new SqsQueueLocation(url);
        AmazonSQSClient client = location.CreateClient(new AwsEnvironment(null, null, endpoint));
        IMessageCalls calls = kind == SqsClient.Sdk
            ? new SdkMessageCalls(client, url)
            : new TunedMessageCalls(url, () => new SqsSender(new SqsTransport(location.FindEndpoint(client), "us-east-1"), credentials ?? new SdkCredentials(TimeProvider.System), TimeProvider.System));
        return new SqsQueue(client, calls, url);
    }
}
