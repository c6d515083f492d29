using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Pipeline.Workers;

namespace TransferWorker.Pipeline.Sharing;

/// <summary>Counts the messages in the lane of a route that is stuck, so that its queue goes on for the other routes.</summary>
/// <remarks>It has the bounds of the route's waiting room. Beyond them a message goes back to the queue, if it can spare a receive.</remarks>
internal sealed class Parking(Lane lane, Backlog backlog, DeliveryPolicy policy, Func<bool> isStuck, PipelineContext context) : ICrowd
{
    private readonly Lock _lock = new();
    private TimeSpan? _stuckSince;

    // They stay counted after the route has resumed, until the lane has started this many.
    private long _parkedUpTo;

    public int Count
    {
        get
        {
            lock (_lock)
            {
                if (isStuck())
                {
                    _parkedUpTo = lane.Started + Math.Min(lane.Ready, backlog.Occupancy.MaxPlaces);
                }

                return (int)Math.Max(_parkedUpTo - lane.Started, 0);
            }
        }
    }

    public double Fill => (double)Count / backlog.Occupancy.MaxPlaces;

    public int WaitingForBusyHosts => 0;

    /// <summary>Returns whether the message found no place, and is on its way back.</summary>
    public bool TryTurnAway(Delivery delivery)
    {
        TimeSpan stuckFor;
        lock (_lock)
        {
            _stuckSince = isStuck() ? _stuckSince ?? context.Now : null;
            if (_stuckSince is null || HasPlace())
            {
                return false;
            }

            stuckFor = context.Now - _stuckSince.Value;
        }

        return backlog.Returns.TryHandBack(delivery, policy.GetOverflowDelay(stuckFor));
    }

    private bool HasPlace() => lane.Ready < backlog.Occupancy.MaxPlaces && lane.ReadyBytes < backlog.Occupancy.MaxBytes;
}
