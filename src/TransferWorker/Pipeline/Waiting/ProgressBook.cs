using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Keeps what the lists that wait for another attempt have done. One that finds no room here starts over.</summary>
internal sealed class ProgressBook
{
    // In objects that wait to be announced, of about 400 bytes each.
    private const int Capacity = 10_000;

    private readonly Lock _lock = new();
    private readonly Dictionary<Delivery, ListProgress> _entries = [];
    private int _used;

    public void TryKeep(Delivery delivery, ListProgress progress)
    {
        progress.Report?.ClearFailures();
        lock (_lock)
        {
            if (_used + SizeOf(progress) <= Capacity && _entries.TryAdd(delivery, progress))
            {
                _used += SizeOf(progress);
            }
        }
    }

    public ListProgress? Take(Delivery delivery)
    {
        if (_used == 0)
        {
            return null;
        }

        lock (_lock)
        {
            _used -= _entries.Remove(delivery, out var progress) ? SizeOf(progress) : 0;
            return progress;
        }
    }

    private static int SizeOf(ListProgress progress) => 1 + (progress.Report?.ListedCount ?? 0);
}
