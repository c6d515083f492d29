using System.Collections.Concurrent;
using System.Diagnostics;

namespace Benchmarks.Servers;

/// <summary>A fixed delay on a thread of its own. The runtime's timers can be several milliseconds early or late.</summary>
internal sealed class DelayLine : IDisposable
{
    private readonly BlockingCollection<(long Since, TaskCompletionSource Due)> _waiting = [];
    private readonly TimeSpan _delay;
    private readonly Thread _thread;

    public DelayLine(TimeSpan delay)
    {
        (_delay, _thread) = (delay, new Thread(Release) { IsBackground = true });
        _thread.Start();
    }

    /// <summary>Completes once the delay has passed since a <see cref="Stopwatch"/> timestamp.</summary>
    public Task WaitAsync(long since)
    {
        if (_delay == TimeSpan.Zero)
        {
            return Task.CompletedTask;
        }

        var due = new TaskCompletionSource();
        _waiting.Add((since, due));
        return due.Task;
    }

    public void Dispose()
    {
        _waiting.CompleteAdding();
        _thread.Join();
        _waiting.Dispose();
    }

    private void Release()
    {
        foreach (var (since, due) in _waiting.GetConsumingEnumerable())
        {
            while (Stopwatch.GetElapsedTime(since) < _delay)
            {
                Thread.Sleep(1);
            }

            due.SetResult();
        }
    }
}
