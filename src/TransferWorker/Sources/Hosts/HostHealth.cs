using Storage.Common;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Sources.Hosts;

/// <summary>Tells a host that fails from a file that fails, and says how hard the host may be driven. The caller locks.</summary>
/// <remarks>A file is to blame once the host has served a few others since it first failed. One could be a cached copy.</remarks>
internal sealed class HostHealth(string host, int maxConcurrency, HostShares shares)
{
    private const int FailuresOfAnOutage = 3;
    private const int ServedToBlameFile = 3;

    private static readonly TimeSpan FirstProbeDelay = TimeSpan.FromSeconds(1);
    private static readonly TimeSpan MaxProbeDelay = TimeSpan.FromSeconds(10);
    private static readonly TimeSpan LongClosure = TimeSpan.FromMinutes(1);

    private double _pace = maxConcurrency;
    private long _lastRead;
    private long _lastReadAtSlowdown;
    private long _lastServedRead;
    private long _served;
    private long _firstReadOfStreak;
    private long _streakNumber;
    private int _streak;
    private bool _hasAnnouncedOutage;

    /// <summary>Why the host counts as down. Null while it does not.</summary>
    public Failure? Outage { get; private set; }

    public int FailedProbes { get; private set; }

    public TimeSpan NextProbeAt { get; private set; }

    /// <summary>The end of the last <c>Retry-After</c>.</summary>
    public TimeSpan ClosedUntil { get; private set; }

    /// <summary>How many reads may run at once.</summary>
    public int Limit => (int)_pace;

    public long NumberRead() => ++_lastRead;

    public void RecordOpened()
    {
        // A host that breaks off its downloads has always opened them.
        if (Outage?.Reason != Reason.Truncated)
        {
            Outage = null;
        }
    }

    public void RecordServed(long read, SourceAddress address)
    {
        shares.FailingFiles.Remove(address);
        _served++;
        _pace = Math.Min(_pace + (1 / _pace), maxConcurrency);
        _lastServedRead = Math.Max(_lastServedRead, read);

        // A long download can end well after an outage has begun.
        if (read < _firstReadOfStreak)
        {
            return;
        }

        Outage = null;
        _streak = 0;
        _streakNumber++;
        FailedProbes = 0;
        if (_hasAnnouncedOutage)
        {
            _hasAnnouncedOutage = false;
            shares.Log.SourceResumed(host);
        }
    }

    /// <inheritdoc cref="IReadLease.Judge"/>
    public Failure Judge(long read, SourceAddress address, Failure failure, int runningReads)
    {
        if (failure.Reason == Reason.Throttled)
        {
            Close(failure);
            SlowDown(read, runningReads);
            return failure with { IsSourceDown = true };
        }

        if (failure.Reason == Reason.NotFound)
        {
            RecordServed(read, address);
        }

        if (!CouldBeOutage(failure))
        {
            return failure;
        }

        if (!BlamesHost(read, address, failure))
        {
            return failure with { Kind = FailureKind.Transient, IsSourceDown = false };
        }

        // One file's Retry-After speaks only for that file.
        if (Outage is not null)
        {
            Close(failure);
        }

        return failure with { IsSourceDown = true };
    }

    private static bool CouldBeOutage(Failure failure) =>
        failure.Kind != FailureKind.Permanent
        && failure.Reason is Reason.Unavailable or Reason.Timeout or Reason.Forbidden or Reason.Rejected or Reason.Truncated;

    /// <summary>A refused login is no file's fault, even while connections from before it still serve files.</summary>
    private static bool CouldBeFilesFault(Failure failure) =>
        failure.Kind != FailureKind.Deferred || (!failure.IsSourceDown && failure.Reason is Reason.Unavailable or Reason.Timeout);

    private void Close(Failure failure)
    {
        var now = shares.Now;
        if (failure.RetryAfter >= LongClosure && now >= ClosedUntil)
        {
            shares.Log.SourceClosed(host, Math.Ceiling(failure.RetryAfter.TotalSeconds), failure.Detail);
        }

        if (now + failure.RetryAfter > ClosedUntil)
        {
            ClosedUntil = now + failure.RetryAfter;
        }
    }

    private void SlowDown(long read, int runningReads)
    {
        // The reads that were running at the last slowdown get the same answer.
        if (read > _lastReadAtSlowdown)
        {
            _lastReadAtSlowdown = _lastRead;
            _pace = Math.Max(1, runningReads / 2);
        }
    }

    private bool BlamesHost(long read, SourceAddress address, Failure failure)
    {
        var file = shares.FailingFiles.GetOrAdd(address, read, _served);
        if (Outage is not null)
        {
            RecordFailedProbe(failure);
            return true;
        }

        var hasServedOthers = _lastServedRead > file.Read && _served - file.ServedBefore >= ServedToBlameFile;
        if (hasServedOthers && CouldBeFilesFault(failure))
        {
            return false;
        }

        // One file that fails again and again says nothing of the others, unless its failure is of the whole host.
        var isOfWholeHost = failure.IsSourceDown || failure.Kind == FailureKind.Deferred;
        if (isOfWholeHost || file.Streak != _streakNumber)
        {
            file.Streak = _streakNumber;
            _firstReadOfStreak = _streak == 0 ? read : _firstReadOfStreak;
            _streak++;
        }

        Outage = _streak >= FailuresOfAnOutage ? failure : null;
        return Outage is not null || isOfWholeHost;
    }

    private void RecordFailedProbe(Failure failure)
    {
        Outage = failure;

        // A read that came before its time was no probe.
        if (shares.Now < NextProbeAt)
        {
            return;
        }

        FailedProbes++;
        NextProbeAt = shares.Now + Backoff.After(FailedProbes, FirstProbeDelay, MaxProbeDelay, shares.Random);
        if (!_hasAnnouncedOutage)
        {
            _hasAnnouncedOutage = true;
            shares.Log.SourcePaused(host, failure.Label, failure.Detail);
        }
    }
}
