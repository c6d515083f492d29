namespace TransferWorker.Images;

/// <summary>Counts the bytes of ImageMemory that are promised. One caller at a time may wait for them.</summary>
internal sealed class ImageBudget(long total)
{
    private readonly Lock _lock = new();
    private TaskCompletionSource? _released;
    private long _inUse;

    public long InUse => Interlocked.Read(ref _inUse);

    public Share NewShare() => new(this);

    /// <summary>Null if the bytes were taken, and otherwise a task that ends when it is worth trying again.</summary>
    private Task? TakeOrWait(long bytes)
    {
        lock (_lock)
        {
            if (_inUse + bytes > total)
            {
                _released = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
                return _released.Task;
            }

            _inUse += bytes;
            return null;
        }
    }

    private void Release(long bytes)
    {
        lock (_lock)
        {
            _inUse -= bytes;
            _released?.SetResult();
            _released = null;
        }
    }

    /// <summary>What one image holds.</summary>
    internal sealed class Share(ImageBudget budget) : IDisposable
    {
        private long _held;

        public async Task TakeAsync(long bytes, CancellationToken cancellationToken)
        {
            while (budget.TakeOrWait(bytes) is { } released)
            {
                await released.WaitAsync(cancellationToken);
            }

            _held += bytes;
        }

        public void ShrinkTo(long bytes)
        {
            if (bytes < _held)
            {
                budget.Release(_held - bytes);
                _held = bytes;
            }
        }

        public void Dispose() => ShrinkTo(0);
    }
}
