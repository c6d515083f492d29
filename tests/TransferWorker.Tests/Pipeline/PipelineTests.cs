using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Each rule of the pipeline by itself, in simulated time.</summary>
public sealed class PipelineTests
{
    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main");

    private SimulatedTime Time => _world.Time;

    [Fact]
    public void Running_and_waiting_messages_stay_hidden_however_long_they_take()
    {
        var fifo = new SimulatedRoute("fifo") { IsFifo = true };
        var jobs = fifo.Send(4, _ => new Job { Group = "g", Seconds = 600 });

        Drain(workers: 8, fifo);

        Assert.All(jobs, job => Assert.Equal((1, 1), (job.ReceivedAt.Count, job.Runs)));
        Assert.Equal(jobs[0].ReceivedAt, jobs[3].ReceivedAt);
    }

    [Fact]
    public void Work_that_would_outlast_twelve_hours_is_ended_before_the_cap()
    {
        var route = new SimulatedRoute("slow") { Policy = new() { MaxAttempts = 1, PollWait = TimeSpan.FromSeconds(20) } };
        var job = route.Send(new Job { Seconds = 13 * 3600 });

        _world.Run(() => StartAndDrainAsync(1, route), mostHours: 12);

        Assert.StartsWith("heartbeat/timeout on route slow", job.DeadLetterReason);
        Assert.Single(job.ReceivedAt);
    }

    [Fact]
    public void A_replica_busy_with_slow_work_takes_only_what_it_can_start() => _world.Run(async () =>
    {
        var jobs = _route.Send(100, _ => new Job { Seconds = 300 });
        _world.Start(workers: 12, _route);

        await Time.Sleep(200);

        Assert.Equal(12, jobs.Count(job => job.ReceivedAt.Count > 0));
    });

    [Fact]
    public void Large_bodies_are_held_a_few_at_a_time() => _world.Run(async () =>
    {
        var jobs = _route.Send(100, _ => new Job { Seconds = 300, BodyLength = 1 << 20 });
        _world.Start(workers: 64, _route);

        await Time.Sleep(200);

        Assert.InRange(jobs.Count(job => job.ReceivedAt.Count > 0), 7, 10);
    });

    [Theory]
    [InlineData(32)]
    [InlineData(256)]
    public void The_queues_latency_does_not_cap_the_pool_and_batches_stay_full(int workers)
    {
        var route = new SimulatedRoute("far") { Latency = 0.03 };
        var jobs = route.Send(workers * 150, _ => new Job { Seconds = 0.03 });

        Drain(workers, route);

        Assert.InRange(jobs.Max(job => job.StoredAt!.Value.TotalSeconds), 4.5, 4.5 / 0.93);
        Assert.InRange(route.Calls / 2.0 / jobs.Count, 0.2, 0.24);
    }

    [Fact]
    public void Routes_that_hang_leave_workers_for_the_others() => _world.Run(async () =>
    {
        SimulatedRoute[] stuck = [new("stuck1"), new("stuck2")];
        Array.ForEach(stuck, route => route.Send(100, _ => new Job { Seconds = 3000 }));
        _world.Start(workers: 16, [.. stuck, _route]);
        await Time.Sleep(30);

        var jobs = _route.Send(200, _ => new Job());
        await Time.Sleep(10);

        Assert.All(jobs, job => Assert.True(job.IsDeleted));
    });

    [Fact]
    public void A_FIFO_group_stops_at_its_first_failure_while_others_go_on()
    {
        var route = new SimulatedRoute("fifo") { IsFifo = true };
        var failing = route.Send(3, i => new Job { Group = "a", Fails = i == 1 ? FailureKind.Transient : null, FailingRuns = 4 });
        var other = route.Send(3, _ => new Job { Group = "b" });

        Drain(workers: 8, route);

        Assert.Equal(failing, route.Writes.Where(job => job.Group == "a"));
        Assert.Equal(1, failing[2].Runs);
        Assert.True(other[2].StoredAt < failing[1].StoredAt);
    }

    [Fact]
    public void A_transient_failure_is_retried_in_place_then_with_growing_delays_and_then_dead_lettered()
    {
        var (brief, lasting) = (_route.Send(new Job { Fails = FailureKind.Transient, FailingRuns = 2 }), _route.Send(new Job { Fails = FailureKind.Transient }));

        Drain(workers: 2, _route);

        Assert.Equal((1, true), (brief.ReceivedAt.Count, brief.StoredAt is not null));
        var attempts = lasting.StartedAt.Chunk(3).ToList();
        var gaps = attempts.Zip(attempts.Skip(1), (before, after) => (after[0] - before[^1]).TotalSeconds).ToList();
        Assert.Equal((4, 1), (gaps.Count, lasting.ReceivedAt.Count));
        Assert.All(gaps.Index(), gap => Assert.InRange(gap.Item, 5 << gap.Index, (10 << gap.Index) + 2));
        Assert.Equal("source/rejected on route main: The job fails.", lasting.DeadLetterReason);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void A_bad_message_with_nowhere_to_go_stays_in_its_queue(bool hasBrokenDeadLetterQueue) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { HasDeadLetters = hasBrokenDeadLetterQueue, IsDeadLetterQueueDown = true };
        var (bad, good) = (route.Send(new Job { Fails = FailureKind.Permanent }), route.Send(new Job()));
        var replica = _world.Start(workers: 1, untilEmpty: true, route);

        await replica.Ended;

        Assert.Equal((false, true, 1), (bad.IsDeleted, good.IsDeleted, replica.Pipeline.Routes[0].LeftInQueue));
    });

    [Fact]
    public void An_outage_pauses_its_route_spends_no_attempts_and_leaves_liveness_alone() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { IsDestinationDown = true, Policy = new() { MaxAttempts = 1 } };
        var jobs = route.Send(500, _ => new Job());
        var pipeline = _world.Start(workers: 8, route, _route).Pipeline;
        var elsewhere = _route.Send(new Job());

        await Time.Sleep(3600);

        Assert.InRange(jobs.Sum(job => job.ReceivedAt.Count), 1, 50);
        Assert.True(elsewhere.IsDeleted);
        Assert.Empty(Health.LivenessProblems(pipeline));
        Assert.Equal(["r: paused until its destination takes writes"], Health.ReadinessProblems(pipeline));

        route.IsDestinationDown = false;
        await Time.Until(() => route.InQueue.Count == 0);
        Assert.All(jobs, job => Assert.NotNull(job.StoredAt));
    });

    [Fact]
    public void A_probe_that_wrongly_succeeds_costs_one_message_a_try() => _world.Run(async () =>
    {
        (_route.IsDestinationDown, _route.ProbeSucceeds) = (true, true);
        var jobs = _route.Send(500, _ => new Job());
        _world.Start(workers: 8, _route);

        await Time.Sleep(600);

        Assert.InRange(jobs.Sum(job => job.ReceivedAt.Count), 20, 90);
    });

    [Fact]
    public void A_probe_that_wrongly_fails_does_not_keep_the_route_paused()
    {
        _route.ProbeSucceeds = false;
        var jobs = _route.Send(50, i => new Job { Fails = i == 0 ? FailureKind.Outage : null, FailingRuns = 1 });

        Drain(workers: 1, _route);

        Assert.All(jobs, job => Assert.NotNull(job.StoredAt));
    }

    [Fact]
    public void A_queue_that_fails_or_never_answers_shows_in_readiness_and_not_in_liveness() => _world.Run(async () =>
    {
        _route.IsQueueDown = true;
        var job = _route.Send(new Job());
        var pipeline = _world.Start(workers: 2, _route).Pipeline;

        await Time.Sleep(1800);
        Assert.Equal(["main: the queue does not answer polls"], Health.ReadinessProblems(pipeline));
        Assert.Empty(Health.LivenessProblems(pipeline));

        _route.IsQueueDown = false;
        await Time.Until(() => job.IsDeleted);
        Assert.Empty(Health.ReadinessProblems(pipeline));
    });

    [Fact]
    public void A_poll_that_ignores_its_deadline_fails_liveness() => _world.Run(async () =>
    {
        _route.IgnoresDeadlines = true;
        var pipeline = _world.Start(workers: 2, _route).Pipeline;

        await Time.Sleep(180);

        Assert.Equal(["main: the poller has stalled"], Health.LivenessProblems(pipeline));
    });

    [Fact]
    public void A_stop_finishes_what_fits_and_hands_back_the_rest_even_from_the_last_poll() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { IsFifo = true };
        var quick = route.Send(new Job { Group = "a", Seconds = 10 });
        var waiting = route.Send(new Job { Group = "a" });
        var slow = route.Send(new Job { Group = "b", Seconds = 100, Size = 100_000 });
        var replica = _world.Start(workers: 8, route);
        await Time.Sleep(1.5);

        var stopping = replica.StopAsync();
        var late = route.Send(new Job { Group = "c" });
        await Time.Sleep(2);
        Assert.All([waiting, late], job => Assert.Equal((1, 0, true), (job.ReceivedAt.Count, job.Runs, job.HiddenUntil <= Time.Now)));
        await stopping;

        Assert.True(quick.IsDeleted);
        Assert.Equal((null, true), (slow.StoredAt, slow.HiddenUntil <= Time.Now));
        Assert.InRange(Time.Now.TotalSeconds, 21.5, 22);
    });

    [Fact]
    public void Until_empty_waits_for_retries_and_for_messages_that_a_killed_process_held() => _world.Run(async () =>
    {
        var (held, retried) = (_route.Send(new Job { HiddenUntil = TimeSpan.FromSeconds(50) }), _route.Send(new Job { Fails = FailureKind.Transient, FailingRuns = 5 }));
        var replica = _world.Start(workers: 2, untilEmpty: true, _route);

        await replica.Ended;

        Assert.True(held.IsDeleted && retried.IsDeleted && replica.Pipeline.Routes[0].WasDrained);
    });

    [Theory]
    [InlineData(true, false)]
    [InlineData(false, true)]
    public void Until_empty_gives_up_on_a_queue_or_destination_that_stays_down(bool isQueueDown, bool isDestinationDown) => _world.Run(async () =>
    {
        (_route.IsQueueDown, _route.IsDestinationDown) = (isQueueDown, isDestinationDown);
        var job = _route.Send(new Job());
        var replica = _world.Start(workers: 2, untilEmpty: true, _route);

        await replica.Ended;

        Assert.False(job.IsDeleted || replica.Pipeline.Routes[0].WasDrained);
    });

    private void Drain(int workers, SimulatedRoute route) => _world.Run(() => StartAndDrainAsync(workers, route));

    private Task StartAndDrainAsync(int workers, SimulatedRoute route)
    {
        _world.Start(workers, route);
        return Time.Until(() => route.InQueue.Count == 0);
    }
}
