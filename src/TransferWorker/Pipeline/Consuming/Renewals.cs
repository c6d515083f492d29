using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>The messages whose renewal is due, and a bounded number of calls that work through them.</summary>
internal sealed class Renewals(Func<Delivery[], Task> renew, PipelineContext context)
{
    private readonly Lock _lock = new();
    private readonly Queue<Delivery[]> _due = new();
    private readonly int _maxCalls = (Demand.MaxHeld(context.Options.Workers) + Demand.MaxWaiting) / IMessageQueue.MaxBatchSize;
    private int _calls;

    /// <summary>Replaces those that still wait from the last beat, which are among these if they still need it.</summary>
    public void Start(IEnumerable<Delivery[]> due)
    {
        int newCalls;
        lock (_lock)
        {
            _due.Clear();
            foreach (var batch in due)
            {
                _due.Enqueue(batch);
            }

            newCalls = Math.Min(_due.Count, _maxCalls - _calls);
            _calls += newCalls;
        }

        for (var i = 0; i < newCalls; i++)
        {
            context.Supervisor.Watch(CallWhileDueAsync());
        }
    }

    private async Task CallWhileDueAsync()
    {
        while (TakeNextOrEnd() is { } batch)
        {
            await renew(batch);
        }
    }

    private Delivery[]? TakeNextOrEnd()
    {
        lock (_lock)
        {
            if (_due.TryDequeue(out var batch))
            {
                return batch;
            }

            _calls--;
            return null;
        }
    }
}
