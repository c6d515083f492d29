using System.Text;
using Amazon.SQS;
using Amazon.SQS.Model;
using TransferWorker.Model;
using static TransferWorker.Queues.Sqs.SqsProtocol;

namespace TransferWorker.Queues.Sqs;

/// <summary>The reference: every message passes through the SDK's strings. The SDK leaves a reply's empty collections null.</summary>
internal sealed class SdkMessageCalls(IAmazonSQS client, string url) : IMessageCalls
{
    public async Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken)
    {
        var receive = new ReceiveMessageRequest(url)
        {
            MaxNumberOfMessages = request.MaxMessages,
            WaitTimeSeconds = ToWholeSeconds(request.Wait),
            VisibilityTimeout = ToWholeSeconds(request.InvisibleFor),
            MessageAttributeNames = AllAttributes,
            MessageSystemAttributeNames = SystemAttributes,

            // When the SDK repeats a receive whose reply was lost, this gets the same messages rather than a blocked group.
            ReceiveRequestAttemptId = QueueNames.IsFifo(url) ? Guid.NewGuid().ToString("N") : null,
        };
        var reply = await SqsErrors.WrapAsync(url, client.ReceiveMessageAsync(receive, cancellationToken), cancellationToken);
        foreach (var message in reply.Messages ?? [])
        {
            await AddAsync(message, inbox, cancellationToken);
        }
    }

    public async Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = batch.Select((entry, i) => new DeleteMessageBatchRequestEntry(EntryIds[i], entry.Message.ReadReceipt()));
        var reply = await SqsErrors.WrapAsync(url, client.DeleteMessageBatchAsync(url, [.. entries], cancellationToken), cancellationToken);
        Record(batch, reply.Successful?.Select(done => done.Id), reply.Failed);
    }

    public async Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var entries = batch.Select((entry, i) => new ChangeMessageVisibilityBatchRequestEntry(EntryIds[i], entry.Message.ReadReceipt())
        {
            VisibilityTimeout = ToWholeSeconds(entry.InvisibleFor),
        });
        var call = client.ChangeMessageVisibilityBatchAsync(url, [.. entries], cancellationToken);
        var reply = await SqsErrors.WrapAsync(url, call, cancellationToken);
        Record(batch, reply.Successful?.Select(done => done.Id), reply.Failed);
    }

    // The client is the queue's.
    public void Dispose()
    {
    }

    private static void Record(IReadOnlyList<BatchEntry> batch, IEnumerable<string>? doneIds, List<BatchResultErrorEntry>? failures)
    {
        foreach (var id in doneIds ?? [])
        {
            Find(batch, id)?.Status = EntryStatus.Done;
        }

        foreach (var failure in failures ?? [])
        {
            if (Find(batch, failure.Id) is { } entry)
            {
                RecordFailure(entry, failure.SenderFault == true, failure.Code, failure.Message);
            }
        }
    }

    private static BatchEntry? Find(IReadOnlyList<BatchEntry> batch, string? id) => batch.ElementAtOrDefault(Array.IndexOf(EntryIds, id));

    private static string? FindSystemAttribute(Message message, string name) => message.Attributes?.GetValueOrDefault(name);

    private async Task AddAsync(Message message, Inbox inbox, CancellationToken cancellationToken)
    {
        if (string.IsNullOrEmpty(message.MessageId) || string.IsNullOrEmpty(message.ReceiptHandle))
        {
            throw SqsErrors.Explain(url, Incomplete());
        }

        var draft = inbox.Draft;
        var attributes = SqsMessages.ReadAttributes(message.MessageAttributes);
        var traceHeader = FindSystemAttribute(message, "AWSTraceHeader");
        string?[] texts = [message.Body, message.ReceiptHandle, traceHeader];
        var size = texts.Sum(MessageFields.SizeOf) + MessageFields.SizeOf(attributes);
        if (size > draft.MaxSize)
        {
            throw SqsErrors.Explain(url, TooLarge());
        }

        if (!draft.TryReserve(size))
        {
            await inbox.MakeRoomAsync(size, cancellationToken);
        }

        draft.Add(MessageField.Body, message.Body);
        draft.Add(MessageField.Receipt, message.ReceiptHandle);
        draft.Add(MessageField.AwsTraceHeader, traceHeader);
        draft.Add(attributes);

        var sent = ReadSent(Encoding.UTF8.GetBytes(FindSystemAttribute(message, "SentTimestamp") ?? ""));
        var receiveCount = ReadReceiveCount(Encoding.UTF8.GetBytes(FindSystemAttribute(message, "ApproximateReceiveCount") ?? ""));
        inbox.Add(draft.Finish(message.MessageId, sent, receiveCount, FindSystemAttribute(message, "MessageGroupId")));
    }
}
