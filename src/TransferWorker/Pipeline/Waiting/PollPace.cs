namespace TransferWorker.Pipeline.Waiting;

/// <summary>Messages that are held, and cannot start.</summary>
internal interface ICrowd
{
    int Count { get; }

    /// <summary>From 0 to 1.</summary>
    double Fill { get; }

    int WaitingForBusyHosts { get; }
}

/// <summary>Slows a queue's receiving as its routes' waiting rooms fill, and the more so for messages that another replica could start.</summary>
/// <remarks>A message that ends without having waited pays for a poll, so healthy messages among the waiting keep their pace.</remarks>
internal sealed class PollPace(PipelineContext context)
{
    private const int MaxPaidPolls = 8;

    // The gap for busy hosts grows with the square of their lines, counted in steps of this many messages.
    private const double BusyStep = 32;

    private static readonly TimeSpan GapPerBusyStep = TimeSpan.FromMilliseconds(100);
    private static readonly TimeSpan MaxBusyGapAmongHosts = TimeSpan.FromMilliseconds(500);
    private static readonly TimeSpan GapWhenFull = TimeSpan.FromMilliseconds(250);

    private readonly Lock _lock = new();
    private readonly List<ICrowd> _crowds = [];
    private int _paidPolls;
    private TimeSpan _lastPollAt;

    private bool IsNoneWaiting => _crowds.TrueForAll(static crowd => crowd.Count == 0);

    public void Watch(ICrowd crowd) => _crowds.Add(crowd);

    public void RecordEndedWithoutWaiting()
    {
        if (IsNoneWaiting)
        {
            return;
        }

        lock (_lock)
        {
            _paidPolls = Math.Min(_paidPolls + 1, MaxPaidPolls);
        }
    }

    /// <summary>Returns how long the next poll must wait. If that is zero, the poll counts as made.</summary>
    public TimeSpan ClaimPoll()
    {
        if (IsNoneWaiting)
        {
            return TimeSpan.Zero;
        }

        lock (_lock)
        {
            var timeLeft = _lastPollAt + GetGap() - context.Now;
            if (timeLeft >= Signal.MinDelay && _paidPolls == 0)
            {
                return timeLeft;
            }

            _paidPolls = Math.Max(_paidPolls - 1, 0);
            _lastPollAt = context.Now;
            return TimeSpan.Zero;
        }
    }

    private TimeSpan GetGap()
    {
        var longest = TimeSpan.Zero;
        foreach (var crowd in _crowds)
        {
            var gap = GetGap(crowd);
            longest = gap > longest ? gap : longest;
        }

        return longest;
    }

    private TimeSpan GetGap(ICrowd crowd)
    {
        var steps = Math.Max(0, crowd.WaitingForBusyHosts - context.Options.Workers) / BusyStep;
        var busyGap = GapPerBusyStep * steps * steps;

        // Reaching another host's messages matters more than leaving these to another replica.
        if (context.Options.HasSeveralHosts && busyGap > MaxBusyGapAmongHosts)
        {
            busyGap = MaxBusyGapAmongHosts;
        }

        return busyGap + (GapWhenFull * crowd.Fill);
    }
}
