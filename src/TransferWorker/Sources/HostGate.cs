using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>Limits the reads from one host, and keeps workers from piling up behind it.</summary>
/// <remarks>
/// A worker waits for its turn only briefly. Then its message goes back to the queue, and so do those that follow until a
/// turn comes free, which leaves the workers to other hosts. A host that has stopped answering gets one read at a time.
/// </remarks>
internal sealed class HostGate(string host, int maxConcurrency, TimeProvider clock) : IReadLease
{
    public static readonly TimeSpan WaitTimeout = TimeSpan.FromSeconds(5);

    private const int MaxConsecutiveFailures = 3;

    private readonly Lock _lock = new();
    private readonly LinkedList<TaskCompletionSource> _waiters = [];
    private int _active;
    private int _consecutiveFailures;
    private bool _isCongested;
    private TimeSpan _closedUntil;

    public bool IsIdle => _active == 0;

    private TimeSpan Now => clock.GetElapsedTime(0);

    private bool IsFailing => _consecutiveFailures >= MaxConsecutiveFailures;

    private int Limit => IsFailing ? 1 : maxConcurrency;

    public async ValueTask EnterAsync(CancellationToken cancellationToken)
    {
        var closedFor = _closedUntil - Now;
        if (closedFor > WaitTimeout)
        {
            throw TransferException.Deferred(Reason.Throttled, $"{host} asked us to wait.", closedFor);
        }

        if (closedFor > TimeSpan.Zero)
        {
            await Task.Delay(closedFor, clock, cancellationToken);
        }

        TaskCompletionSource turn;
        lock (_lock)
        {
            if (_active < Limit)
            {
                _active++;
                return;
            }

            if (_isCongested)
            {
                throw Busy();
            }

            turn = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
            _waiters.AddLast(turn);
        }

        await turn.Task.WaitAsync(WaitTimeout, clock, cancellationToken).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        lock (_lock)
        {
            // Release removes the waiters that it lets in, so one that is still listed has timed out or been cancelled.
            if (_waiters.Remove(turn))
            {
                cancellationToken.ThrowIfCancellationRequested();
                _isCongested = true;
                throw Busy();
            }
        }
    }

    public void Release(Failure? failure)
    {
        lock (_lock)
        {
            if (failure is not null && failure.RetryAfter > TimeSpan.Zero && Now + failure.RetryAfter > _closedUntil)
            {
                _closedUntil = Now + failure.RetryAfter;
            }

            var gotNoAnswer = failure?.Reason is Reason.Timeout or Reason.Unavailable;
            _consecutiveFailures = gotNoAnswer ? Math.Min(_consecutiveFailures + 1, MaxConsecutiveFailures) : 0;
            _isCongested = false;
            _active--;
            while (_active < Limit && _waiters.First is { } next)
            {
                _waiters.RemoveFirst();
                next.Value.SetResult();
                _active++;
            }
        }
    }

    private TransferException Busy()
    {
        var detail = IsFailing
            ? $"{host} is failing, and gets one request at a time."
            : $"All {maxConcurrency} reads that MaxConcurrency allows from {host} are slow.";
        return TransferException.Deferred(Reason.Busy, detail);
    }
}
