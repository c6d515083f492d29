using TransferWorker.Model;

namespace TransferWorker.Queues;

/// <summary>Owns the queues, one for each location.</summary>
internal sealed class MessageQueues(IServiceProvider services) : IDisposable
{
    private readonly Lock _lock = new();
    private readonly Dictionary<QueueLocation, IMessageQueue> _queues = [];

    public IMessageQueue GetOrCreate(QueueLocation location)
    {
        lock (_lock)
        {
            if (!_queues.TryGetValue(location, out var queue))
            {
                queue = location.CreateQueue(services);
                _queues.Add(location, queue);
            }

            return queue;
        }
    }

    public void Dispose()
    {
        foreach (var queue in _queues.Values)
        {
            queue.Dispose();
        }
    }
}
