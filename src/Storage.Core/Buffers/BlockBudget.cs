namespace Storage.Core.Buffers;

/// <summary>Keeps the line of those whom the <see cref="BlockLedger"/> cannot grant blocks yet.</summary>
/// <remarks>
/// One party's newcomers are served in order, so large claims are not starved. Another's passes the head of the line if
/// it would then hold less, so a share that holds much and wants more delays no one else.
/// </remarks>
internal sealed class BlockBudget(int blocks)
{
    private readonly Lock _lock = new();
    private readonly LinkedList<Waiter> _waiters = [];
    private readonly BlockLedger _ledger = new(blocks);
    private long _waitCount;

    public int MaxClaim => _ledger.MaxClaim;

    public long WaitCount => Interlocked.Read(ref _waitCount);

    public int InUse
    {
        get
        {
            lock (_lock)
            {
                return _ledger.InUse;
            }
        }
    }

    public bool TryGrow(Reservation reservation, int count)
    {
        lock (_lock)
        {
            _ledger.Open(reservation);
            return _ledger.TryGrant(reservation, count, HasTurn(reservation, _waiters.First?.Value));
        }
    }

    public ValueTask GrowAsync(Reservation reservation, int count, CancellationToken cancellationToken)
    {
        lock (_lock)
        {
            if (TryGrow(reservation, count))
            {
                return ValueTask.CompletedTask;
            }

            if (reservation.Owner.Share?.Refusal is { } createFailure)
            {
                return ValueTask.FromException(createFailure());
            }

            var waiter = new Waiter(this, reservation, count);
            _waiters.AddLast(waiter.Node);
            _waitCount++;
            reservation.OfParty!.Waiting++;
            AddStalled(reservation, waiter.Stalled);
            waiter.Registration = cancellationToken.UnsafeRegister(static (state, token) => ((Waiter)state!).Cancel(token), waiter);

            // It may have been the last of its share's holders that moved.
            if (waiter.Stalled > 0)
            {
                ServeWaiters();
            }

            return new ValueTask(waiter.Task);
        }
    }

    public void Release(Reservation reservation)
    {
        lock (_lock)
        {
            _ledger.Close(reservation);
            ServeWaiters();
        }
    }

    /// <summary>When the share's oldest waiter came, on the share's clock.</summary>
    public long? FindOldestWait(BufferShare share)
    {
        lock (_lock)
        {
            foreach (var waiter in _waiters)
            {
                if (waiter.Reservation.Owner.Share == share)
                {
                    return waiter.Since;
                }
            }

            return null;
        }
    }

    public void SetRefusal(BufferShare share, Func<Exception>? createFailure)
    {
        lock (_lock)
        {
            share.Refusal = createFailure;
            if (createFailure is null)
            {
                return;
            }

            foreach (var waiter in _waiters.Where(waiter => waiter.Reservation.Owner.Share == share).ToList())
            {
                waiter.Reservation.OfParty!.Waiting--;
                Remove(waiter);
                waiter.SetException(createFailure());
            }

            ServeWaiters();
        }
    }

    private static bool HasTurn(Reservation asking, Waiter? head)
    {
        if (asking.OfParty!.Waiting > 0)
        {
            return false;
        }

        if (head?.Reservation is not { } ahead || ahead == asking)
        {
            return true;
        }

        return ahead.OfShare == asking.OfShare
            ? asking.OfParty.Main + asking.Need < ahead.OfParty!.Main + ahead.Need
            : asking.OfShare!.Main + asking.Need < ahead.OfShare!.Main + ahead.Need;
    }

    private static void AddStalled(Reservation reservation, int count)
    {
        reservation.OfShare!.Stalled += count;
        reservation.OfParty!.Stalled += count;
    }

    private void ServeWaiters()
    {
        foreach (var waiter in _waiters)
        {
            waiter.Reservation.OfParty!.Waiting = 0;
        }

        var node = _waiters.First;
        while (node is not null)
        {
            var waiter = node.Value;
            node = node.Next;
            if (_ledger.TryGrant(waiter.Reservation, waiter.Count, HasTurn(waiter.Reservation, _waiters.First!.Value)))
            {
                Remove(waiter);
                waiter.SetResult();
            }
            else
            {
                waiter.Reservation.OfParty!.Waiting++;
            }
        }
    }

    private void Remove(Waiter waiter)
    {
        _waiters.Remove(waiter.Node);
        AddStalled(waiter.Reservation, -waiter.Stalled);
        waiter.Registration.Unregister();
    }

    private sealed class Waiter(BlockBudget budget, Reservation reservation, int count)
        : TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously)
    {
        public LinkedListNode<Waiter> Node => field ??= new(this);

        public Reservation Reservation => reservation;

        public int Count => count;

        public int Stalled { get; } = reservation.MainHeld;

        public long Since { get; } = reservation.Owner.Share?.Timestamp ?? 0;

        public CancellationTokenRegistration Registration { get; set; }

        public void Cancel(CancellationToken token)
        {
            lock (budget._lock)
            {
                if (Node.List is null)
                {
                    return;
                }

                reservation.OfParty!.Waiting--;
                budget.Remove(this);
                SetCanceled(token);
                budget.ServeWaiters();
            }
        }
    }
}
