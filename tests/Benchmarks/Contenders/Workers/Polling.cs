using System.Runtime.InteropServices;
using Amazon.SQS;
using Amazon.SQS.Model;

namespace Benchmarks.Contenders.Workers;

/// <summary>Receives in batches of ten until SIGTERM, and asks for the attributes that our worker asks for.</summary>
internal static class Polling
{
    public const int BatchSize = 10;
    public const int Pollers = 4;

    public static async Task RunAsync(IAmazonSQS sqs, string queueUrl, Func<List<Message>, Task> handle, Func<Task>? onEmpty = null)
    {
        var isStopping = false;
        using var onTerminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, signal => signal.Cancel = isStopping = true);
        await Task.WhenAll(Enumerable.Range(0, Pollers).Select(async _ =>
        {
            var request = new ReceiveMessageRequest(queueUrl)
            {
                MaxNumberOfMessages = BatchSize,
                WaitTimeSeconds = 1,
                VisibilityTimeout = 60,
                MessageAttributeNames = ["All"],
                MessageSystemAttributeNames = ["SentTimestamp", "ApproximateReceiveCount", "MessageGroupId", "AWSTraceHeader"],
            };
            while (!Volatile.Read(ref isStopping))
            {
                if ((await sqs.ReceiveMessageAsync(request)).Messages is { Count: > 0 } messages)
                {
                    await handle(messages);
                }
                else if (onEmpty is not null)
                {
                    await onEmpty();
                }
            }
        }));
    }

    public static Task DeleteAsync(IAmazonSQS sqs, string queueUrl, List<Message> messages) =>
        DeleteAsync(sqs, queueUrl, messages.Select(message => message.ReceiptHandle));

    public static async Task DeleteAsync(IAmazonSQS sqs, string queueUrl, IEnumerable<string> receipts)
    {
        var reply = await sqs.DeleteMessageBatchAsync(queueUrl, [.. receipts.Select((receipt, i) => new DeleteMessageBatchRequestEntry($"{i}", receipt))]);
        if (reply.Failed is [var failed, ..])
        {
            throw new InvalidOperationException($"A message was not deleted: {failed.Message}");
        }
    }
}
