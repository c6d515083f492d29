using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>A message with many items, and the idle workers that it borrows, in simulated time.</summary>
public sealed class LendingTests
{
    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main");

    private SimulatedTime Time => _world.Time;

    [Theory]
    [InlineData(100, 13)]
    [InlineData(3, 3)]
    [InlineData(1, 1)]
    public void A_list_borrows_the_shared_workers_up_to_its_own_limit(int limit, int expected) => _world.Run(async () =>
    {
        var job = _route.Send(new Job { Items = 130, Seconds = 1, MaxConcurrency = limit });
        _world.Start(workers: 16, _route);

        await Time.Until(() => job.IsDeleted);

        Assert.Equal((expected, 130), (job.MaxRunning, _route.Writes.Count));
        Assert.InRange(job.StoredAt!.Value.TotalSeconds, 130.0 / expected, (130.0 / expected) + 2);
    });

    [Fact]
    public void Borrowed_workers_go_back_to_messages_that_wait() => _world.Run(async () =>
    {
        var list = _route.Send(new Job { Items = 10_000, Seconds = 1 });
        _world.Start(workers: 16, _route);
        await Time.Sleep(5);

        var messages = _route.Send(15, _ => new Job { Seconds = 100 });
        await Time.Sleep(5);

        Assert.All(messages, job => Assert.Equal(1, job.Running));
        Assert.Equal(1, list.Running);
    });

    [Fact]
    public void Lists_on_every_worker_do_not_wait_for_each_other() => _world.Run(async () =>
    {
        var jobs = _route.Send(8, _ => new Job { Items = 20, Size = 600_000 });
        _world.Start(workers: 4, _route);

        await Time.Until(() => _route.InQueue.Count == 0);

        Assert.All(jobs, job => Assert.Equal((1, 20), (job.Runs, job.StoredItems.Count)));
    });

    [Fact]
    public void An_item_that_fails_does_not_stop_the_others() => _world.Run(async () =>
    {
        var job = _route.Send(new Job { Items = 9, Fails = FailureKind.Permanent });
        _world.Start(workers: 4, _route);

        await Time.Until(() => job.IsDeleted);

        Assert.Equal(("source/rejected on route main: 1 of 9 failed.", 8), (job.DeadLetterReason, job.StoredItems.Count));
    });

    [Fact]
    public void A_stop_interrupts_the_borrowed_workers_too() => _world.Run(async () =>
    {
        var job = _route.Send(new Job { Items = 100, Seconds = 1000 });
        var replica = _world.Start(workers: 8, _route);
        await Time.Sleep(1);

        await replica.StopAsync();

        Assert.Equal((7, 0, true), (job.MaxRunning, job.Running, job.HiddenUntil <= Time.Now));
    });
}
