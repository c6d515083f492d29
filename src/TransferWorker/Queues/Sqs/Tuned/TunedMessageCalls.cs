using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Queues.Sqs.Tuned;

/// <summary>Sends the three calls that every message needs without the SDK, so that no body, attribute or receipt becomes a string.</summary>
/// <param name="url">The queue.</param>
/// <param name="createSender">Called at the first call, since a dead-letter queue seldom needs one.</param>
internal sealed class TunedMessageCalls(string url, Func<SqsSender> createSender) : IMessageCalls
{
    private readonly Lazy<SqsSender> _sender = new(createSender);
    private readonly ObjectPool<SqsRequest> _requests = new();
    private readonly ObjectPool<ReceiveReplyReader> _receiveReaders = new();
    private readonly ObjectPool<BatchReplyReader> _batchReaders = new();

    public async Task ReceiveAsync(ReceiveRequest request, Inbox inbox, CancellationToken cancellationToken)
    {
        var call = TakeRequest();
        var reader = _receiveReaders.Take() ?? new ReceiveReplyReader();
        call.WriteReceive(request);
        reader.Inbox = inbox;
        try
        {
            await _sender.Value.SendAsync(call, reader, cancellationToken);
        }
        catch (Exception failure) when (failure is not QueueException)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw SqsErrors.Explain(url, failure);
        }

        _receiveReaders.Return(reader);
        Return(call);
    }

    public Task DeleteAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var call = TakeRequest();
        call.WriteDelete(batch);
        return SendBatchAsync(call, batch, cancellationToken);
    }

    public Task ChangeVisibilityAsync(IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var call = TakeRequest();
        call.WriteChangeVisibility(batch);
        return SendBatchAsync(call, batch, cancellationToken);
    }

    /// <summary>For a large message. The SDK would leave arrays of several times its size in the shared pool, for each thread.</summary>
    public async Task SendAsync(OutgoingMessage message, CancellationToken cancellationToken)
    {
        var call = TakeRequest();
        call.WriteSend(message);
        var entry = new BatchEntry(new QueueMessage(packed: default) { Id = message.DeduplicationId });
        await SendBatchAsync(call, [entry], cancellationToken);
        if (entry.Status != EntryStatus.Done)
        {
            throw new QueueException($"{url} refused a message. {entry.Error}")
            {
                RejectsMessage = entry.Status == EntryStatus.Refused,
                NotTaken = [0],
            };
        }
    }

    public void Dispose()
    {
        if (_sender.IsValueCreated)
        {
            _sender.Value.Dispose();
        }
    }

    private async Task SendBatchAsync(SqsRequest call, IReadOnlyList<BatchEntry> batch, CancellationToken cancellationToken)
    {
        var reader = _batchReaders.Take() ?? new BatchReplyReader();
        reader.Batch = batch;
        try
        {
            await _sender.Value.SendAsync(call, reader, cancellationToken);
        }
        catch (Exception failure)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw SqsErrors.Explain(url, failure);
        }

        reader.Batch = [];
        _batchReaders.Return(reader);
        Return(call);
    }

    private SqsRequest TakeRequest() => _requests.Take() ?? new SqsRequest(url);

    private void Return(SqsRequest call)
    {
        if (!call.WasInterrupted)
        {
            _requests.Return(call);
        }
    }
}
