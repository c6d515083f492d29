using System.Globalization;
using Amazon.Runtime;
using Amazon.SQS;
using Amazon.SQS.Model;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs;

/// <summary>An SQS queue. The SDK leaves a reply's empty collections null.</summary>
internal sealed class SqsQueue(IAmazonSQS client, string url) : IMessageQueue
{
    private static readonly string[] EntryIds = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
    private static readonly List<string> AllAttributes = ["All"];
    private static readonly List<string> SystemAttributes = ["SentTimestamp", "ApproximateReceiveCount", "MessageGroupId", "AWSTraceHeader"];
    private static readonly List<string> DepthAttributes =
        ["ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible", "ApproximateNumberOfMessagesDelayed"];

    public string Address => url;

    public bool IsFifo { get; } = url.EndsWith(".fifo", StringComparison.Ordinal);

    public async Task<IReadOnlyList<QueueMessage>> ReceiveAsync(ReceiveRequest request, CancellationToken cancellationToken)
    {
        var receive = new ReceiveMessageRequest(url)
        {
            MaxNumberOfMessages = request.MaxMessages,
            WaitTimeSeconds = Seconds(request.Wait),
            VisibilityTimeout = Seconds(request.InvisibleFor),
            MessageAttributeNames = AllAttributes,
            MessageSystemAttributeNames = SystemAttributes,

            // When the SDK repeats a receive whose reply was lost, this gets the same messages rather than a blocked group.
            ReceiveRequestAttemptId = IsFifo ? Guid.NewGuid().ToString("N") : null,
        };
        var reply = await Explained(client.ReceiveMessageAsync(receive, cancellationToken), cancellationToken);
        return reply.Messages?.ConvertAll(SqsMessages.Read) ?? [];
    }

    public async Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = new List<DeleteMessageBatchRequestEntry>(batch.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            entries.Add(new(EntryIds[i], batch[i].Message.Receipt));
        }

        var reply = await Explained(client.DeleteMessageBatchAsync(url, entries, cancellationToken), cancellationToken);
        foreach (var done in reply.Successful ?? [])
        {
            Find(batch, done.Id)?.Status = EntryStatus.Done;
        }

        NoteFailures(batch, reply.Failed);
    }

    public async Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = new List<ChangeMessageVisibilityBatchRequestEntry>(batch.Count);
        for (var i = 0; i < batch.Count; i++)
        {
            entries.Add(new(EntryIds[i], batch[i].Message.Receipt) { VisibilityTimeout = Seconds(batch[i].InvisibleFor) });
        }

        var reply = await Explained(client.ChangeMessageVisibilityBatchAsync(url, entries, cancellationToken), cancellationToken);
        foreach (var done in reply.Successful ?? [])
        {
            Find(batch, done.Id)?.Status = EntryStatus.Done;
        }

        NoteFailures(batch, reply.Failed);
    }

    public async Task SendAsync(IReadOnlyList<OutgoingMessage> batch, CancellationToken cancellationToken)
    {
        var entries = batch.Select((message, i) => SqsMessages.Write(message, EntryIds[i], IsFifo)).ToList();
        var reply = await Explained(client.SendMessageBatchAsync(url, entries, cancellationToken), cancellationToken);
        if (reply.Successful?.Count != batch.Count)
        {
            var failed = reply.Failed?.FirstOrDefault();
            throw new QueueException($"{url} refused a message. {failed?.Code}: {failed?.Message}")
            {
                RejectsMessage = failed?.SenderFault == true,
                NotTaken = [.. Enumerable.Range(0, batch.Count).Where(i => reply.Successful?.Exists(taken => taken.Id == EntryIds[i]) != true)],
            };
        }
    }

    public async Task<QueueDepth> CountAsync(CancellationToken cancellationToken)
    {
        var reply = await Explained(client.GetQueueAttributesAsync(url, DepthAttributes, cancellationToken), cancellationToken);
        var counts = DepthAttributes.ConvertAll(name => long.Parse(reply.Attributes?.GetValueOrDefault(name) ?? "0", CultureInfo.InvariantCulture));
        return new QueueDepth(counts[0], counts[1] + counts[2]);
    }

    public void Dispose() => client.Dispose();

    private static int Seconds(TimeSpan time) => (int)Math.Ceiling(time.TotalSeconds);

    private static BatchEntry? Find(IReadOnlyList<BatchEntry> batch, string? id) =>
        Array.IndexOf(EntryIds, id) is >= 0 and var index && index < batch.Count ? batch[index] : null;

    private static void NoteFailures(IReadOnlyList<BatchEntry> batch, List<BatchResultErrorEntry>? failures)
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

    private async Task<T> Explained<T>(Task<T> call, CancellationToken cancellationToken)
    {
        try
        {
            return await call;
        }
        catch (Exception failure)
        {
            cancellationToken.ThrowIfCancellationRequested();
            var code = (failure as AmazonServiceException)?.ErrorCode;
            var remedy = failure is QueueDoesNotExistException ? " Check the queue's URL, and that the credentials may use it." : "";
            throw new QueueException($"{url}: {(code is null ? "" : code + ": ")}{failure.Message}{remedy}", failure)
            {
                IsQueueMissing = failure is QueueDoesNotExistException,
                RejectsMessage = failure is BatchRequestTooLongException or InvalidMessageContentsException || code is "InvalidParameterValue",
            };
        }
    }
}
