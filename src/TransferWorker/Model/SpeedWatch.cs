using Storage.Common;

namespace TransferWorker.Model;

/// <summary>Cancels a read from a source that stalls or trickles.</summary>
/// <remarks>Waiting spends a time allowance, and bytes earn it back at <c>MinSpeed</c>.</remarks>
internal sealed class SpeedWatch(ReadLimits limits, TimeProvider clock) : IDisposable
{
    private readonly SilenceTimer _timer = new(clock);
    private TimeSpan _allowance = limits.Timeout;
    private long _readStartedAt;

    public CancellationToken StartRead(CancellationToken cancellationToken)
    {
        _readStartedAt = clock.GetTimestamp();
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

    public void EndRead() => _timer.Stop();

    /// <summary>A new connection starts with the whole allowance.</summary>
    public void Reset() => _allowance = limits.Timeout;

    public void Dispose() => _timer.Dispose();
}
