namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The world's time as one process has it. While that is frozen none of its timers fires, and then all do in the order they fell due.</summary>
internal sealed class ReplicaClock(SimulatedTime time) : TimeProvider
{
    private readonly List<Action> _overdue = [];
    private bool _isFrozen;

    public override long TimestampFrequency => time.TimestampFrequency;

    public override long GetTimestamp() => time.GetTimestamp();

    public override DateTimeOffset GetUtcNow() => time.GetUtcNow();

    public override ITimer CreateTimer(TimerCallback callback, object? state, TimeSpan dueTime, TimeSpan period) =>
        time.CreateTimer(_ => Fire(() => callback(state)), state: null, dueTime, period);

    public Task Sleep(double seconds, CancellationToken cancellationToken = default) => Task.Delay(TimeSpan.FromSeconds(seconds), this, cancellationToken);

    public async Task FreezeAsync(double seconds)
    {
        _isFrozen = true;
        await time.Sleep(seconds);
        _isFrozen = false;
        _overdue.ForEach(fire => fire());
        _overdue.Clear();
    }

    private void Fire(Action fire)
    {
        if (_isFrozen)
        {
            _overdue.Add(fire);
            return;
        }

        fire();
    }
}
