using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Destinations;

/// <summary>Halves the messages that a route runs at once when its destination says SlowDown, and adds one for each it stores.</summary>
internal sealed class Throttle(string route, PipelineContext context)
{
    private const int Unlimited = int.MaxValue;
    private const int MaxSlowdownsInARow = 12;

    private static readonly TimeSpan LogInterval = TimeSpan.FromMinutes(1);

    private readonly Lock _lock = new();
    private int _slowdownsInARow;
    private TimeSpan _slowedAt;
    private TimeSpan _nextLogAt;

    public int Limit { get; private set; } = Unlimited;

    /// <summary>Whether the destination takes nothing even at the lowest pace.</summary>
    public bool IsSpent => _slowdownsInARow >= MaxSlowdownsInARow;

    public void SlowDown(Failure failure, TimeSpan workStartedAt, int running)
    {
        lock (_lock)
        {
            // The work that was running at the last slowdown gets the same answer.
            if (workStartedAt < _slowedAt)
            {
                return;
            }

            _slowedAt = context.Now;
            _slowdownsInARow++;
            Limit = Math.Max(1, Math.Min(Limit, running) / 2);
            if (_slowedAt < _nextLogAt)
            {
                return;
            }

            _nextLogAt = _slowedAt + LogInterval;
        }

        context.Log.RouteSlowed(route, Limit, failure.Detail);
    }

    /// <summary>Returns whether the limit has risen.</summary>
    public bool RecordStored()
    {
        if (Limit == Unlimited)
        {
            return false;
        }

        lock (_lock)
        {
            _slowdownsInARow = 0;
            Limit = Limit >= context.Options.Workers ? Unlimited : Limit + 1;
            return true;
        }
    }
}
