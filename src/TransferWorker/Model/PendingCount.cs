namespace TransferWorker.Model;

/// <summary>Counts work that is under way, for a caller that must wait until there is none.</summary>
internal sealed class PendingCount
{
    private readonly Lock _lock = new();
    private TaskCompletionSource? _reachedZero;

    public int Value { get; private set; }

    public void Increment()
    {
        lock (_lock)
        {
            Value++;
        }
    }

    public void Decrement()
    {
        lock (_lock)
        {
            Value--;
            if (Value == 0)
            {
                _reachedZero?.SetResult();
                _reachedZero = null;
            }
        }
    }

    public async Task WaitForZeroAsync()
    {
        TaskCompletionSource reachedZero;
        lock (_lock)
        {
            if (Value == 0)
            {
                return;
            }

            _reachedZero ??= new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
            reachedZero = _reachedZero;
        }

        await reachedZero.Task;
    }
}
