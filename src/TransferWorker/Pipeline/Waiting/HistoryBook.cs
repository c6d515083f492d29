using System.IO.Hashing;
using System.Runtime.InteropServices;
using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Keeps the histories of messages that were handed back, so that their attempts count on when they come again.</summary>
internal sealed class HistoryBook(int capacity, PipelineContext context)
{
    /// <summary>For all routes together.</summary>
    public const int TotalCapacity = 20_000;

    // A message that is this late has gone to another replica.
    private static readonly TimeSpan MaxLateness = TimeSpan.FromMinutes(15);
    private static readonly TimeSpan PruneInterval = TimeSpan.FromMinutes(1);

    private readonly Lock _lock = new();
    private readonly Dictionary<ulong, (History History, TimeSpan ExpiresAt)> _entries = [];
    private TimeSpan _nextPruneAt;

    public static ulong KeyOf(QueueMessage message) => XxHash3.HashToUInt64(MemoryMarshal.AsBytes(message.Id.AsSpan()));

    public bool TryKeep(QueueMessage message, History history, TimeSpan dueIn)
    {
        lock (_lock)
        {
            PruneIfFull();
            if (_entries.Count >= capacity)
            {
                return false;
            }

            _entries[KeyOf(message)] = (history, context.Now + dueIn + MaxLateness);
            return true;
        }
    }

    public History? Take(QueueMessage message)
    {
        if (_entries.Count == 0)
        {
            return null;
        }

        lock (_lock)
        {
            return _entries.Remove(KeyOf(message), out var entry) ? entry.History : null;
        }
    }

    private void PruneIfFull()
    {
        var now = context.Now;
        if (_entries.Count < capacity || now < _nextPruneAt)
        {
            return;
        }

        _nextPruneAt = now + PruneInterval;
        foreach (var (key, entry) in _entries)
        {
            if (entry.ExpiresAt < now)
            {
                _entries.Remove(key);
            }
        }
    }
}
