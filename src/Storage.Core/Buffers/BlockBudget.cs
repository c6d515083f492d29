namespace Storage.Core.Buffers;

/// <summary>Decides who may take blocks, and who waits.</summary>
/// <remarks>
/// A request is granted only while the free blocks could complete its holder's whole claim. The holder served last can
/// therefore always finish, and what it returns restores the state in which the one before it could: no deadlock.
/// Newcomers are served in order, so large claims are not starved. An eighth of the budget is an express lane for small
/// claims, so they do not queue behind slow multipart uploads.
/// </remarks>
internal sealed class BlockBudget
{
    private const int MaxExpressClaim = 16;

    private readonly Lock _lock = new();
    private readonly LinkedList<Waiter> _waiters = [];
    private readonly int _total;
    private int _free;
    private int _expressFree;
    private long _waitCount;

    public BlockBudget(int blocks)
    {
        _total = blocks;
        _expressFree = blocks / 8;
        _free = blocks - _expressFree;
        MaxClaim = _free;
    }

    public int MaxClaim { get; }

    public long WaitCount => Interlocked.Read(ref _waitCount);

    public int InUse
    {
        get
        {
            lock (_lock)
            {
                return _total - _free - _expressFree;
            }
        }
    }

    public bool TryGrow(Reservation reservation, int count)
    {
        lock (_lock)
        {
            return TryGrant(reservation, count, othersWaitAhead: _waiters.Count > 0);
        }
    }

    public ValueTask GrowAsync(Reservation reservation, int count, CancellationToken cancellationToken)
    {
        Waiter waiter;
        lock (_lock)
        {
            if (TryGrant(reservation, count, othersWaitAhead: _waiters.Count > 0))
            {
                return ValueTask.CompletedTask;
            }

            waiter = new Waiter(this, reservation, count);
            _waiters.AddLast(waiter);
            _waitCount++;
            waiter.Registration = cancellationToken.UnsafeRegister(static (state, token) => ((Waiter)state!).Cancel(token), waiter);
        }

        return new ValueTask(waiter.Task);
    }

    public void Release(Reservation reservation)
    {
        lock (_lock)
        {
            if (reservation.IsExpress)
            {
                _expressFree += reservation.Held;
            }
            else
            {
                _free += reservation.Held;
            }

            reservation.Held = 0;
            reservation.IsExpress = false;
            ServeWaiters();
        }
    }

    private bool TryGrant(Reservation reservation, int count, bool othersWaitAhead)
    {
        // A holder may pass the queue: those ahead could be waiting for the very blocks it holds.
        var hasTurn = reservation.Held > 0 || !othersWaitAhead;
        if (hasTurn && _free >= reservation.Claim - reservation.Held)
        {
            _free -= count;
        }
        else if (count == reservation.Claim && count <= Math.Min(MaxExpressClaim, _expressFree))
        {
            _expressFree -= count;
            reservation.IsExpress = true;
        }
        else
        {
            return false;
        }

        reservation.Held += count;
        return true;
    }

    private void ServeWaiters()
    {
        var node = _waiters.First;
        while (node is not null)
        {
            var waiter = node.Value;
            var next = node.Next;
            if (TryGrant(waiter.Reservation, waiter.Count, othersWaitAhead: node.Previous is not null))
            {
                _waiters.Remove(node);
                waiter.Registration.Unregister();
                waiter.SetResult();
            }

            node = next;
        }
    }

    private sealed class Waiter(BlockBudget budget, Reservation reservation, int count)
        : TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public Reservation Reservation => reservation;

        public int Count => count;

        public CancellationTokenRegistration Registration { get; set; }

        public void Cancel(CancellationToken token)
        {
            lock (budget._lock)
            {
                if (budget._waiters.Remove(this))
                {
                    SetCanceled(token);
                    budget.ServeWaiters();
                }
            }
        }
    }
}
