using TransferWorker.Model;

namespace TransferWorker.Sources.Hosts;

/// <summary>A place in a <see cref="HostGate"/>'s line, and then the read that is reserved for it.</summary>
internal sealed class Turn(HostGate gate, HostShares shares) : ITurn
{
    // For a pointer's payload and the file that it names, and one to spare. A list's other items wait like anyone.
    private const int MaxPasses = 3;

    private TaskCompletionSource? _woken;
    private int _passes;
    private bool _hasRead;

    /// <summary>In the line, and then among the turns that were granted.</summary>
    public LinkedListNode<Turn> Place => field ??= new(this);

    public bool HasFailed { get; init; }

    public bool Insists { get; private set; }

    public TimeSpan GrantedAt { get; private set; }

    public bool HasCome { get; private set; }

    public bool IsSourceDown => gate.IsDown;

    public async Task WaitAsync(TimeSpan timeout, CancellationToken cancellationToken)
    {
        var woken = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        lock (shares.Lock)
        {
            if (HasCome)
            {
                return;
            }

            _woken = woken;
        }

        using var timer = shares.Clock.CreateTimer(Wake, woken, timeout, Timeout.InfiniteTimeSpan);
        using var onCancel = cancellationToken.UnsafeRegister(Wake, woken);
        await woken.Task;

        static void Wake(object? woken) => ((TaskCompletionSource)woken!).TrySetResult();
    }

    /// <summary>The caller locks.</summary>
    public void Grant(TimeSpan now)
    {
        _hasRead = true;
        GrantedAt = now;
        HasCome = true;
        _woken?.TrySetResult();
    }

    /// <summary>Takes the reserved read, if it has one at this gate. The caller locks.</summary>
    public bool TryUse(HostGate entered)
    {
        if (!_hasRead || entered != gate)
        {
            return false;
        }

        Place.List!.Remove(Place);
        _hasRead = false;
        return true;
    }

    /// <summary>Whether its holder may go to the front of a line for a further read. The caller locks.</summary>
    public bool TryUsePass() => HasCome && _passes++ < MaxPasses;

    public void Insist()
    {
        lock (shares.Lock)
        {
            if (!Insists)
            {
                Insists = true;
                gate.Serve();
            }
        }
    }

    public void Dispose()
    {
        lock (shares.Lock)
        {
            if (TryUse(gate))
            {
                gate.ReturnUnused();
            }

            Place.List?.Remove(Place);
        }
    }
}
