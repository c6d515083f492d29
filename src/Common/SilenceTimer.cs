namespace Storage.Common;

/// <summary>A reusable token that is cancelled with its caller's, or when nothing has moved for a while.</summary>
internal sealed class SilenceTimer(TimeProvider clock) : IDisposable
{
    private CancellationTokenSource _source = new(Timeout.InfiniteTimeSpan, clock);
    private CancellationTokenRegistration _link;
    private TimeSpan _timeout;

    public CancellationToken Start(TimeSpan timeout, CancellationToken cancellationToken)
    {
        Stop();
        if (_source.IsCancellationRequested)
        {
            _source.Dispose();
            _source = new CancellationTokenSource(Timeout.InfiniteTimeSpan, clock);
        }

        _link = cancellationToken.UnsafeRegister(static source => ((CancellationTokenSource)source!).Cancel(), _source);
        _timeout = timeout;
        _source.CancelAfter(timeout);
        return _source.Token;
    }

    public void NoteProgress() => _source.CancelAfter(_timeout);

    public void Stop()
    {
        _link.Dispose();
        _source.CancelAfter(Timeout.InfiniteTimeSpan);
    }

    public void Dispose()
    {
        _link.Dispose();
        _source.Dispose();
    }
}
