using System.Runtime.CompilerServices;
using Storage.Common;

namespace TransferWorker.Model;

/// <summary>Cancels a read from a source that stalls or trickles.</summary>
/// <remarks>Waiting spends a time allowance, and bytes earn it back at <c>MinSpeed</c>.</remarks>
internal sealed class SpeedWatch(ReadLimits limits, TimeProvider clock)
{
    private static readonly ConditionalWeakTable<TimeProvider, ObjectPool<SilenceTimer>> TimersByClock = [];

    private readonly ObjectPool<SilenceTimer> _timers = TimersByClock.GetOrAdd(clock, static _ => new());
    private SilenceTimer? _timer;
    private TimeSpan _allowance = limits.Timeout;
    private long _readStartedAt;

    public CancellationToken StartRead(CancellationToken cancellationToken)
    {
        _readStartedAt = clock.GetTimestamp();
        _timer = _timers.Take() ?? new SilenceTimer(clock);
        return _timer.Start(_allowance, cancellationToken);
    }

    public void RecordRead(int count)
    {
        if (limits.MinSpeed == 0)
        {
            return;
        }

        var secondsLeft = (_allowance - clock.GetElapsedTime(_readStartedAt)).TotalSeconds;
        var secondsEarned = (double)count / limits.MinSpeed;
        _allowance = TimeSpan.FromSeconds(Math.Clamp(secondsLeft + secondsEarned, 0, limits.Timeout.TotalSeconds));
    }

    public void EndRead()
    {
        if (_timer is null)
        {
            return;
        }

        _timer.Stop();
        _timers.Return(_timer);
        _timer = null;
    }

    /// <summary>A new connection starts with the whole allowance.</summary>
    public void Reset() => _allowance = limits.Timeout;
}
