using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Waiting;

internal enum WaitCause
{
    /// <summary>Its own failure.</summary>
    Retry,

    /// <summary>A host that is well, and has no read to spare.</summary>
    BusyHost,

    /// <summary>A source or destination that fails or throttles.</summary>
    Outage,
}

internal readonly record struct Stay(Delivery Delivery, WaitCause Cause, int Bytes, TimeSpan Since);

/// <summary>Lists and counts the messages in a <see cref="WaitingRoom"/>.</summary>
internal sealed class Occupancy(bool isFifo, int routes, PipelineContext context) : ICrowd
{
    private const int PlacesOfAllRoutes = 2000;
    private const int MinPlaces = 100;

    private readonly Lock _lock = new();
    private readonly int[] _counts = new int[Enum.GetValues<WaitCause>().Length];
    private readonly LinkedList<Stay> _stays = [];
    private int _bytes;

    public int Count => _stays.Count;

    /// <summary>A FIFO message takes places for the followers that were received with it.</summary>
    public int Places => Math.Min(Count * (isFifo ? IMessageQueue.MaxBatchSize : 1), MaxPlaces);

    /// <summary>From 0 to 1.</summary>
    public double Fill => (double)Places / MaxPlaces;

    public int MaxPlaces { get; } = Math.Clamp(PlacesOfAllRoutes / routes, MinPlaces, Demand.MaxWaiting);

    // The other half of the queue's share of memory is for messages that can start.
    public int MaxBytes { get; } = context.Memory.MaxRental / routes / 2;

    public int WaitingForBusyHosts => this[WaitCause.BusyHost];

    public bool IsFull => Places == MaxPlaces || _bytes >= MaxBytes;

    public TimeSpan LongestStay => context.Now - _stays.First?.Value.Since ?? TimeSpan.Zero;

    public int this[WaitCause cause] => _counts[(int)cause];

    public LinkedListNode<Stay> Enter(Delivery delivery, WaitCause cause)
    {
        var bytes = delivery.Message.Size;
        lock (_lock)
        {
            _counts[(int)cause]++;
            _bytes += bytes;
            return _stays.AddLast(new Stay(delivery, cause, bytes, context.Now));
        }
    }

    public void Leave(LinkedListNode<Stay> stay)
    {
        lock (_lock)
        {
            _counts[(int)stay.Value.Cause]--;
            _bytes -= stay.Value.Bytes;
            _stays.Remove(stay);
        }
    }

    public Delivery[] Snapshot()
    {
        lock (_lock)
        {
            return [.. _stays.Select(stay => stay.Delivery)];
        }
    }
}
