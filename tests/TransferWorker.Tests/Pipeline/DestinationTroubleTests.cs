using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Destinations that are down, refuse some keys or ask for a lower pace, in simulated time.</summary>
public sealed class DestinationTroubleTests
{
    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main") { MaxReceives = 5 };

    private SimulatedTime Time => _world.Time;

    [Theory]
    [InlineData(3, 5, false)]
    [InlineData(1, 5, true)]
    [InlineData(5, 500, false)]
    [InlineData(5, 500, true)]
    public void An_outage_of_ten_minutes_spends_neither_attempts_nor_the_last_receives(int maxReceives, int messages, bool isRefusal) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { MaxReceives = maxReceives, RefusesWhenDown = isRefusal, Policy = new() { MaxAttempts = 1 } };
        route.Send(new Job());
        var replica = _world.Start(workers: 32, route);
        await Time.Sleep(5);

        route.IsDestinationDown = true;
        route.Send(messages, _ => new Job());
        await Time.Sleep(600);
        Assert.NotEmpty(Health.ReadinessProblems(replica.Pipeline));
        Assert.Equal((1, 0), (replica.Log["RoutePaused"], replica.Log["RouteResumed"]));
        route.IsDestinationDown = false;
        await Time.Until(() => route.InQueue.Count == 0);

        Assert.All(route.Jobs, job => Assert.NotNull(job.StoredAt));
        Assert.InRange(Time.Now.TotalSeconds, 605, 645);
    });

    [Fact]
    public void A_long_pause_lets_another_replica_have_the_messages() => _world.Run(async () =>
    {
        _route.IsDestinationDown = true;
        var jobs = _route.Send(20, _ => new Job());
        var pipeline = _world.Start(workers: 32, _route).Pipeline;

        await Time.Until(() => pipeline.Routes[0].Breaker.Probes == 7);

        Assert.Equal(0, pipeline.Routes[0].Consumer.HeldCount);
        Assert.All(jobs, job => Assert.Single(job.ReceivedAt));
    });

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void One_message_in_a_hundred_that_the_store_will_not_take_is_given_up_and_pauses_nothing(bool isForbidden) => _world.Run(async () =>
    {
        var replica = _world.Start(workers: 32, _route);
        for (var second = 0; second < 300; second++)
        {
            var hasBad = second < 30;
            _route.Send(100, i => i == 0 && hasBad ? new Job { IsRefused = isForbidden, Fails = isForbidden ? null : FailureKind.Outage } : new Job());
            await Time.Sleep(1);
        }

        await Time.Sleep(3);

        Assert.Empty(_route.InQueue);
        Assert.Equal(0, replica.Log["RoutePaused"]);
        Assert.All(_route.Jobs, job => Assert.Equal(job.Failures > 0, job.DeadLetterReason is not null));
        Assert.Equal(30, _route.Jobs.Count(job => job.Failures >= 5));
    });

    [Theory]
    [InlineData(1, true)]
    [InlineData(50, true)]
    [InlineData(1, false)]
    [InlineData(3, false)]
    public void Refused_messages_alone_in_the_queue_do_not_keep_out_a_fresh_one(int count, bool isProbeAllowed) => _world.Run(async () =>
    {
        _route.ProbeSucceeds = isProbeAllowed;
        var refused = _route.Send(count, _ => new Job { IsRefused = true });
        _world.Start(workers: 32, _route);
        await Time.Sleep(20);

        var fresh = _route.Send(new Job());
        await Time.Until(() => fresh.IsDeleted);
        Assert.InRange(Time.Now.TotalSeconds, 20, isProbeAllowed ? 23 : 55);

        await Time.Until(() => _route.InQueue.Count == 0);
        Assert.All(refused, job => Assert.StartsWith("store/forbidden", job.DeadLetterReason));
    });

    [Fact]
    public void Nothing_is_given_up_within_RetryFor_while_every_key_but_the_probes_is_refused() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { MaxReceives = 5, RefusesWhenDown = true, ProbeSucceeds = true };
        route.Send(new Job());
        _world.Start(workers: 8, route);
        await Time.Sleep(5);

        route.IsDestinationDown = true;
        route.Send(100, _ => new Job());
        await Time.Sleep(3590);

        Assert.Equal(100, route.InQueue.Count);
    });

    [Fact]
    public void A_run_of_refused_keys_blocks_a_FIFO_group_only_for_RetryFor() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("fifo") { IsFifo = true, Policy = new() { RetryFor = TimeSpan.FromMinutes(10) } };
        var jobs = route.Send(10, i => new Job { Group = "g", IsRefused = i < 5 });
        _world.Start(workers: 4, route);

        await Time.Until(() => route.InQueue.Count == 0);

        Assert.Equal(jobs[5..], route.Writes);
        Assert.InRange(Time.Now.TotalSeconds, 600, 600 + (5 * 200));
    });

    [Fact]
    public void A_refused_file_of_a_list_does_not_stop_the_others() => _world.Run(async () =>
    {
        var list = _route.Send(new Job { Items = 21, IsRefused = true });
        var replica = _world.Start(workers: 4, _route);

        await Time.Until(() => list.IsDeleted);

        Assert.Equal((20, 0), (list.StoredItems.Count, replica.Log["RoutePaused"]));
        Assert.StartsWith("store/forbidden", list.DeadLetterReason);
    });

    [Fact]
    public void SlowDown_for_half_of_the_writes_lowers_the_pace_and_pauses_nothing() => _world.Run(async () =>
    {
        _route.SlowDownRate = 0.5;
        _route.Send(500, i => new Job { Seconds = 0.1, Items = i == 0 ? 30 : 1 });
        var replica = _world.Start(workers: 32, _route);
        List<int> running = [];

        await Time.Until(() =>
        {
            running.Add(replica.Running);
            return _route.InQueue.Count == 0;
        });

        Assert.All(_route.Jobs, job => Assert.NotNull(job.StoredAt));
        Assert.Equal(0, replica.Log["RoutePaused"]);
        Assert.InRange(running[1..].Max(), 1, 20);
        Assert.NotEqual(0, replica.Log["RouteSlowed"]);
    });

    [Fact]
    public void SlowDown_for_every_write_is_an_outage_and_the_full_pace_returns_after_it() => _world.Run(async () =>
    {
        _route.SlowDownRate = 1;
        _route.Send(1000, _ => new Job { Seconds = 1 });
        var replica = _world.Start(workers: 32, _route);

        await Time.Until(() => replica.Log["RoutePaused"] > 0);
        _route.SlowDownRate = 0;
        await Time.Until(() => replica.Running == 32);

        Assert.InRange(Time.Now.TotalSeconds, 10, 45);
    });

    [Theory]
    [InlineData(1000, 1)]
    [InlineData(1, 1000)]
    public void A_trial_does_not_wait_for_a_long_list_or_a_long_file(int items, int seconds) => _world.Run(async () =>
    {
        (_route.IsDestinationDown, _route.ProbeSucceeds) = (true, false);
        _route.Send(new Job());
        var breaker = _world.Start(workers: 8, _route).Pipeline.Routes[0].Breaker;
        await Time.Until(() => breaker.Probes == 7);

        _route.InQueue.Clear();
        _route.IsDestinationDown = false;
        var first = _route.Send(new Job { Items = items, Seconds = seconds, MaxConcurrency = 1 });
        var rest = _route.Send(100, _ => new Job());
        await Time.Until(() => first.Runs > 0);
        await Time.Sleep(12);

        Assert.Null(first.StoredAt);
        Assert.All(rest, job => Assert.NotNull(job.StoredAt));
    });

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void A_route_that_sits_on_its_buffers_leaves_enough_for_another(bool isStoreSilent) => _world.Run(async () =>
    {
        _world.BufferBudget = 4 << 20;
        var slow = new SimulatedRoute("slow") { IsDestinationSilent = isStoreSilent };
        var hogs = slow.Send(30, _ => new Job { Size = 500_000, Seconds = isStoreSilent ? 0 : 1000 });
        _world.Start(workers: 32, slow, _route);
        await Time.Sleep(10);

        Job[] healthy = [_route.Send(new Job { Size = 2_000_000 }), _route.Send(new Job { Size = 5000, HasKnownLength = false })];
        await Time.Sleep(5);

        Assert.All(healthy, job => Assert.NotNull(job.StoredAt));
        Assert.All(hogs, job => Assert.Null(job.StoredAt));
    });

    [Fact]
    public void A_pause_ends_the_routes_waits_for_buffers() => _world.Run(async () =>
    {
        _route.Send(new Job { Seconds = 5 });
        var hogs = _route.Send(7, _ => new Job { Size = 500_000, Seconds = 1000 });
        var replica = _world.Start(workers: 8, _route);
        await Time.Sleep(4);
        Assert.Equal(8, replica.Running);

        _route.IsDestinationDown = true;
        await Time.Sleep(3);

        Assert.InRange(replica.Running, 1, 2);
        Assert.All(hogs, job => Assert.False(job.IsDeleted));
    });

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public void A_replica_that_wakes_from_a_freeze_writes_nothing_that_is_no_longer_its_own(bool isFifo) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { IsFifo = isFifo };
        var older = route.Send(8, i => new Job { Group = $"g{i}", Seconds = 3 });
        var frozen = _world.Start(workers: 8, route);
        await Time.Sleep(2);
        var newer = route.Send(8, i => new Job { Group = $"g{i}" });

        var freeze = frozen.Clock.FreezeAsync(120);
        _world.Start(workers: 8, route);
        await freeze;
        Assert.Empty(route.InQueue);
        await Time.Sleep(10);

        Assert.All(older, job => Assert.Equal(2, job.Runs));
        Assert.Equal(older.Count + newer.Count, route.Writes.Count);
    });
}
