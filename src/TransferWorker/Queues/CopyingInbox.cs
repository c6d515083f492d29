using TransferWorker.Model;

namespace TransferWorker.Queues;

/// <summary>Receives for a command, which keeps plain copies and so has nothing to release.</summary>
internal sealed class CopyingInbox(MessageMemory memory) : Inbox(memory)
{
    private readonly List<QueueMessage> _copies = [];

    public async Task<QueueMessage[]> ReceiveAsync(IMessageQueue queue, ReceiveRequest request, CancellationToken cancellationToken)
    {
        _copies.Clear();
        try
        {
            await queue.ReceiveAsync(request, this, cancellationToken);
        }
        finally
        {
            Close();
        }

        return [.. _copies];
    }

    protected override void Take(List<QueueMessage> messages)
    {
        foreach (var message in messages)
        {
            _copies.Add(message.Copy());
            message.Release();
        }
    }
}
