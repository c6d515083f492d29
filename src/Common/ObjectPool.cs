namespace Storage.Common;

/// <summary>Keeps a bounded number of idle objects for reuse.</summary>
internal sealed class ObjectPool<T>
    where T : class
{
    private const int MaxRetained = 1024;

    private readonly Lock _lock = new();
    private readonly Stack<T> _idle = new();

    public T? Take()
    {
        lock (_lock)
        {
            return _idle.TryPop(out var item) ? item : null;
        }
    }

    public void Return(T item)
    {
        lock (_lock)
        {
            if (_idle.Count < MaxRetained)
            {
                _idle.Push(item);
            }
        }
    }
}
