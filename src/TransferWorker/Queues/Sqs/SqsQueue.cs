using System.Globalization;
using Amazon.Runtime;
using Amazon.SQS;
using Amazon.SQS.Model;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>An SQS queue. The SDK leaves a reply's empty collections null.</summary>
internal sealed class SqsQueue(IAmazonSQS client, string url) : IMessageQueue
{
    private const string VisibleCount = "ApproximateNumberOfMessages";
    private const string InFlightCount = "ApproximateNumberOfMessagesNotVisible";
    private const string DelayedCount = "ApproximateNumberOfMessagesDelayed";

    private static readonly string[] EntryIds = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    private static readonly List<string> AllAttributes = ["All"];
    private static readonly List<string> SystemAttributes =
        ["SentTimestamp", "ApproximateReceiveCount", "MessageGroupId", "AWSTraceHeader"];

    private static readonly List<string> DepthAttributes = [VisibleCount, InFlightCount, DelayedCount];

    public string Address => url;

    public bool IsFifo { get; } = url.EndsWith(".fifo", StringComparison.Ordinal);

    public async Task<IReadOnlyList<QueueMessage>> ReceiveAsync(ReceiveRequest request, CancellationToken cancellationToken)
    {
        var receive = new ReceiveMessageRequest(url)
        {
            MaxNumberOfMessages = request.MaxMessages,
            WaitTimeSeconds = ToWholeSeconds(request.Wait),
            VisibilityTimeout = ToWholeSeconds(request.InvisibleFor),
            MessageAttributeNames = AllAttributes,
            MessageSystemAttributeNames = SystemAttributes,

            // When the SDK repeats a receive whose reply was lost, this gets the same messages rather than a blocked group.
            ReceiveRequestAttemptId = IsFifo ? Guid.NewGuid().ToString("N") : null,
        };
        var reply = await WrapErrorsAsync(client.ReceiveMessageAsync(receive, cancellationToken), cancellationToken);
        return reply.Messages?.ConvertAll(SqsMessages.Read) ?? [];
    }

    public async Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = new List<DeleteMessageBatchRequestEntry>(batch.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            entries.Add(new(EntryIds[i], batch[i].Message.Receipt));
        }

        var reply = await WrapErrorsAsync(client.DeleteMessageBatchAsync(url, entries, cancellationToken), cancellationToken);
        foreach (var done in reply.Successful ?? [])
        {
            Find(batch, done.Id)?.Status = EntryStatus.Done;
        }

        RecordFailures(batch, reply.Failed);
    }

    public async Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = new List<ChangeMessageVisibilityBatchRequestEntry>(batch.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            entries.Add(new(EntryIds[i], batch[i].Message.Receipt) { VisibilityTimeout = ToWholeSeconds(batch[i].InvisibleFor) });
        }

        var reply = await WrapErrorsAsync(client.ChangeMessageVisibilityBatchAsync(url, entries, cancellationToken), cancellationToken);
        foreach (var done in reply.Successful ?? [])
        {
            Find(batch, done.Id)?.Status = EntryStatus.Done;
        }

        RecordFailures(batch, reply.Failed);
    }

    public async Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken)
    {
        var entries = new List<SendMessageBatchRequestEntry>(batch.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            entries.Add(SqsMessages.Write(batch[i], EntryIds[i], IsFifo));
        }

        var reply = await WrapErrorsAsync(client.SendMessageBatchAsync(url, entries, cancellationToken), cancellationToken);
        if (reply.Successful?.Count != batch.Count)
        {
            var failed = reply.Failed?.FirstOrDefault();
            throw new QueueException($"{url} refused a message. {failed?.Code}: {failed?.Message}")
            {
                RejectsMessage = failed?.SenderFault == true,
                NotTaken = [.. IndexesNotTaken(reply, batch.Count)],
            };
        }
    }

    public async Task<QueueDepth> CountAsync(CancellationToken cancellationToken)
    {
        var reply = await WrapErrorsAsync(client.GetQueueAttributesAsync(url, DepthAttributes, cancellationToken), cancellationToken);
        var visible = ReadCount(reply, VisibleCount);
        var invisible = ReadCount(reply, InFlightCount) + ReadCount(reply, DelayedCount);
        return new QueueDepth(visible, invisible);
    }

    public async Task<Proof> CheckAsync(QueueUse use, CancellationToken cancellationToken)
    {
        var depth = await CountAsync(cancellationToken);
        if (use == QueueUse.Sending)
        {
            return new Proof($"has {depth.Description}", "sqs:SendMessage");
        }

        await RequireRightToDeleteAsync(cancellationToken);
        return new Proof($"has {depth.Description}", "sqs:ReceiveMessage, sqs:ChangeMessageVisibility and any KMS key");
    }

    public void Dispose() => client.Dispose();

    private static int ToWholeSeconds(TimeSpan time) => (int)Math.Ceiling(time.TotalSeconds);

    private static long ReadCount(GetQueueAttributesResponse reply, string name) =>
        long.Parse(reply.Attributes?.GetValueOrDefault(name) ?? "0", CultureInfo.InvariantCulture);

    private static IEnumerable<int> IndexesNotTaken(SendMessageBatchResponse reply, int count)
    {
        var taken = reply.Successful ?? [];
        return Enumerable.Range(0, count).Where(i => !taken.Exists(entry => entry.Id == EntryIds[i]));
    }

    private static BatchEntry? Find(IReadOnlyList<BatchEntry> batch, string? id)
    {
        var index = Array.IndexOf(EntryIds, id);
        return index >= 0 && index < batch.Count ? batch[index] : null;
    }

    private static void RecordFailures(IReadOnlyList<BatchEntry> batch, List<BatchResultErrorEntry>? failures)
    {
        foreach (var failure in failures ?? [])
        {
            if (Find(batch, failure.Id) is { } entry)
            {
                entry.Status = failure.SenderFault == true ? EntryStatus.Refused : EntryStatus.Unconfirmed;
                entry.Error = $"{failure.Code}: {failure.Message}";
            }
        }
    }

    // A made-up receipt deletes nothing, and any refusal but a denial is about that receipt.
    private async Task RequireRightToDeleteAsync(CancellationToken cancellationToken)
    {
        try
        {
            await client.DeleteMessageBatchAsync(url, [new(EntryIds[0], "transfer-worker-probe")], cancellationToken);
        }
        catch (AmazonServiceException refusal)
        {
            if (refusal.ErrorCode is "AccessDenied" or "AccessDeniedException")
            {
                throw new QueueException($"{url} denies sqs:DeleteMessage. {refusal.Message}", refusal);
            }
        }
    }

    private async Task<T> WrapErrorsAsync<T>(Task<T> call, CancellationToken cancellationToken)
    {
        try
        {
            return await call;
        }
        catch (Exception failure)
        {
            cancellationToken.ThrowIfCancellationRequested();
            var code = (failure as AmazonServiceException)?.ErrorCode;
            var prefix = code is null ? "" : $"{code}: ";
            var remedy = failure is QueueDoesNotExistException ? " Check the queue's URL, and that the credentials may use it." : "";
            throw new QueueException($"{url}: {prefix}{failure.Message}{remedy}", failure)
            {
                IsQueueMissing = failure is QueueDoesNotExistException,
                RejectsMessage = failure is BatchRequestTooLongException or InvalidMessageContentsException
                    || code is "InvalidParameterValue",
            };
        }
    }
}
