using Amazon.SQS;
using Amazon.SQS.Model;

namespace Testing.Servers;

public sealed record TestQueue(IAmazonSQS Sdk, string Url)
{
    private bool IsFifo => Url.EndsWith(".fifo", StringComparison.Ordinal);

    public async Task SendAsync(params IEnumerable<string> bodies)
    {
        foreach (var batch in bodies.Chunk(10))
        {
            var entries = batch.Select((body, i) => new SendMessageBatchRequestEntry($"{i}", body)).ToList();
            var reply = await Sdk.SendMessageBatchAsync(Url, entries);
            Xunit.Assert.Equal(batch.Length, reply.Successful.Count);
        }
    }

    public Task SendOneAsync(string body, string? group = null, Dictionary<string, MessageAttributeValue>? attributes = null) => Sdk.SendMessageAsync(new SendMessageRequest(Url, body)
    {
        MessageGroupId = group,
        MessageDeduplicationId = IsFifo ? Guid.NewGuid().ToString() : null,
        MessageAttributes = attributes,
    });

    public async Task<(int Visible, int Hidden)> CountAsync()
    {
        var reply = await Sdk.GetQueueAttributesAsync(Url, ["All"]);
        return (reply.ApproximateNumberOfMessages, reply.ApproximateNumberOfMessagesNotVisible + reply.ApproximateNumberOfMessagesDelayed);
    }

    public async Task<bool> IsEmptyAsync() => await CountAsync() == (0, 0);

    /// <summary>Receives and deletes all that is visible.</summary>
    public async Task<List<Message>> DrainAsync()
    {
        List<Message> all = [];
        var request = new ReceiveMessageRequest(Url) { MaxNumberOfMessages = 10, MessageAttributeNames = ["All"], MessageSystemAttributeNames = ["All"] };
        while ((await Sdk.ReceiveMessageAsync(request)).Messages is { Count: > 0 } batch)
        {
            all.AddRange(batch);
            await Sdk.DeleteMessageBatchAsync(Url, [.. batch.Select((message, i) => new DeleteMessageBatchRequestEntry($"{i}", message.ReceiptHandle))]);
        }

        return all;
    }

    public override string ToString() => Url;
}
