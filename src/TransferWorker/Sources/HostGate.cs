using TransferWorker.Model;

namespace TransferWorker.Sources;

/// <summary>Limits the reads from one host, and keeps workers from piling up behind it.</summary>
/// <remarks>
/// A worker waits for its turn only briefly. Then its message goes back to the queue, and so do those that follow until a
/// turn comes free, which leaves the workers to other hosts. A host that has stopped answering gets one read at a time.
/// </remarks>
internal sealed class HostGate(string host, int maxConcurrency, TimeProvider clock) : IReadLease
{
    public static readonly TimeSpan Patience = TimeSpan.FromSeconds(5);

    private const int FailuresOfADeadHost = 3;

    private readonly Lock _lock = new();
    private readonly LinkedList<TaskCompletionSource> _waiters = [];
    private int _active;
    private int _failuresInARow;
    private bool _isCongested;
    private TimeSpan _closedUntil;

    public bool IsIdle => _active == 0;

    private TimeSpan Now => clock.GetElapsedTime(0);

    private int Limit => _failuresInARow >= FailuresOfADeadHost ? 1 : maxConcurrency;

    public async ValueTask EnterAsync(CancellationToken cancellationToken)
    {
        if (_closedUntil - Now is { Ticks: > 0 } closedFor)
        {
            await (closedFor <= Patience
                ? Task.Delay(closedFor, clock, cancellationToken)
                : throw TransferException.Deferred(Reason.Throttled, $"{host} asked us to wait.", closedFor));
        }

        TaskCompletionSource turn;
        lock (_lock)
        {
            if (_active < Limit)
            {
                _active++;
                return;
            }

            turn = _isCongested ? throw Busy() : new(TaskCreationOptions.RunContinuationsAsynchronously);
            _waiters.AddLast(turn);
        }

        await turn.Task.WaitAsync(Patience, clock, cancellationToken).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
        lock (_lock)
        {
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
            if (failure is { RetryAfter.Ticks: > 0 } && Now + failure.RetryAfter > _closedUntil)
            {
                _closedUntil = Now + failure.RetryAfter;
            }

            _failuresInARow = failure?.Reason is Reason.Timeout or Reason.Unavailable ? Math.Min(_failuresInARow + 1, FailuresOfADeadHost) : 0;
            _isCongested = false;
            for (_active--; _active < Limit && _waiters.First is { Value: var next }; _active++)
            {
                _waiters.RemoveFirst();
                next.SetResult();
            }
        }
    }

    private TransferException Busy() => TransferException.Deferred(Reason.Busy, _failuresInARow >= FailuresOfADeadHost
        ? $"{host} is failing, and gets one request at a time."
        : $"All {maxConcurrency} reads that MaxConcurrency allows from {host} are slow.");
}
