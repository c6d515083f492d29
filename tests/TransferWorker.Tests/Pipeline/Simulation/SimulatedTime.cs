namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>One thread and a clock that jumps to the next timer, so that hours pass in milliseconds, and always the same way.</summary>
internal sealed class SimulatedTime : TimeProvider
{
    private readonly PriorityQueue<Action, (long Due, long Order)> _agenda = new();
    private long _ticks;
    private long _order;

    public TimeSpan Now => TimeSpan.FromTicks(_ticks);

    public override long TimestampFrequency => TimeSpan.TicksPerSecond;

    public override long GetTimestamp() => _ticks;

    public override DateTimeOffset GetUtcNow() => DateTimeOffset.UnixEpoch + Now;

    public override ITimer CreateTimer(TimerCallback callback, object? state, TimeSpan dueTime, TimeSpan period)
    {
        var timer = new Timer(this, () => callback(state));
        timer.Change(dueTime, period);
        return timer;
    }

    public Task Sleep(double seconds, CancellationToken cancellationToken = default) => Task.Delay(TimeSpan.FromSeconds(seconds), this, cancellationToken);

    public async Task Until(Func<bool> condition, double everySeconds = 1)
    {
        while (!condition())
        {
            await Sleep(everySeconds);
        }
    }

    /// <summary>Runs a scenario to its end. One that is stuck, whether idle or only polling, fails.</summary>
    public void Run(Func<Task> scenario, double mostHours = 6)
    {
        var outer = SynchronizationContext.Current;
        SynchronizationContext.SetSynchronizationContext(new Context(this));
        try
        {
            var running = scenario();
            while (!running.IsCompleted)
            {
                Assert.True(_agenda.TryDequeue(out var step, out var time), "Deadlock: nothing is left to run.");
                _ticks = time.Due;
                Assert.True(Now.TotalHours < mostHours, "The scenario never ends.");
                step();
            }

            running.GetAwaiter().GetResult();
        }
        finally
        {
            SynchronizationContext.SetSynchronizationContext(outer);
        }
    }

    private void Schedule(TimeSpan after, Action step) => _agenda.Enqueue(step, (_ticks + after.Ticks, _order++));

    private sealed class Context(SimulatedTime time) : SynchronizationContext
    {
        private readonly int _thread = Environment.CurrentManagedThreadId;

        public override void Post(SendOrPostCallback d, object? state)
        {
            Assert.True(Environment.CurrentManagedThreadId == _thread, "The pipeline left the simulation's thread, so the run is not repeatable.");
            time.Schedule(TimeSpan.Zero, () => d(state));
        }
    }

    private sealed class Timer(SimulatedTime time, Action fire) : ITimer
    {
        private int _version;

        public bool Change(TimeSpan dueTime, TimeSpan period)
        {
            var version = ++_version;
            if (dueTime != Timeout.InfiniteTimeSpan)
            {
                time.Schedule(dueTime, () =>
                {
                    if (version == _version)
                    {
                        Change(period > TimeSpan.Zero ? period : Timeout.InfiniteTimeSpan, period);
                        fire();
                    }
                });
            }

            return true;
        }

        public void Dispose() => _version++;

        public ValueTask DisposeAsync()
        {
            Dispose();
            return ValueTask.CompletedTask;
        }
    }
}
