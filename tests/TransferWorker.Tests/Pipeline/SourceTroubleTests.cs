using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Hosts that are slow, throttle or fail, behind a queue that redrives at 5, in simulated time.</summary>
public sealed class SourceTroubleTests
{
    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main") { MaxReceives = 5 };

    private SimulatedTime Time => _world.Time;

    [Theory]
    [InlineData(1000, 1, true)]
    [InlineData(1000, 1, false)]
    [InlineData(4000, 3, false)]
    public void A_rate_limit_is_used_in_full_and_kills_nothing(int messages, int replicas, bool sendsRetryAfter) => _world.Run(async () =>
    {
        var host = _world.AddHost();
        (host.RequestsPerWindow, host.SendsRetryAfter) = (30, sendsRetryAfter);
        var jobs = _route.Send(messages, _ => new Job { Host = host });

        await DrainAsync(_route, replicas);

        AssertAllStored(jobs);
        Assert.InRange(Time.Now.TotalSeconds, (messages / 3) - 10, (messages / 3 * 1.1) + 60);
        Assert.InRange(host.Requests, messages, messages * 2.5);
    });

    [Fact]
    public void A_slow_host_is_kept_at_its_concurrency_and_each_message_is_received_and_requested_once() => _world.Run(async () =>
    {
        var host = _world.AddHost(maxConcurrency: 4);
        var jobs = _route.Send(300, _ => new Job { Host = host, Seconds = 3 });

        await DrainAsync(_route);

        AssertAllStored(jobs);
        Assert.All(jobs, job => Assert.Equal((1, 1), (job.ReceivedAt.Count, job.Requests)));
        Assert.InRange(Time.Now.TotalSeconds, 225, 232);
    });

    [Fact]
    public void A_slow_hosts_backlog_is_left_for_a_replica_that_comes_later() => _world.Run(async () =>
    {
        var host = _world.AddHost(maxConcurrency: 4);
        var jobs = _route.Send(2000, _ => new Job { Host = host, Seconds = 3 });
        _world.Start(workers: 32, _route);

        await Time.Sleep(300);

        Assert.InRange(jobs.Count(job => job.ReceivedAt.Count > 0 && !job.IsDeleted), 32, 350);
    });

    [Theory]
    [InlineData(500, 180, 200, 15)]
    [InlineData(401, 1800, 200, 15)]
    [InlineData(500, 3000, 5000, 915)]
    public void A_host_that_fails_for_all_is_paused_and_its_messages_wait(int status, int seconds, int messages, int secondsToCatchUp) => _world.Run(async () =>
    {
        var host = _world.AddHost();
        (host.Status, host.HasLogin) = (status, true);
        var jobs = _route.Send(messages, _ => new Job { Host = host });
        _world.Start(workers: 32, _route);

        await Time.Sleep(seconds);
        Assert.InRange(host.Requests, 3, 60 + (seconds / 5));
        host.Status = null;
        await Time.Until(() => _route.InQueue.Count == 0);

        AssertAllStored(jobs);
        Assert.InRange(Time.Now.TotalSeconds - seconds, 0, secondsToCatchUp);
    });

    [Theory]
    [InlineData(null, 2000)]
    [InlineData(5, 2000)]
    public void Other_hosts_go_on_while_one_is_down_even_past_a_full_waiting_room(int? maxReceives, int perHost) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { MaxReceives = maxReceives };
        var (down, up) = (_world.AddHost(), _world.AddHost());
        down.Status = 503;
        var jobs = route.Send(2 * perHost, i => new Job { Host = i % 2 == 0 ? down : up });
        _world.Start(workers: 32, route);

        await Time.Sleep(30);
        AssertAllStored(jobs.FindAll(job => job.Host == up));

        await Time.Sleep(1800);
        down.Status = null;
        await Time.Until(() => route.InQueue.Count == 0);
        AssertAllStored(jobs);
    });

    [Fact]
    public void Without_the_redrive_policy_a_full_waiting_room_hands_nothing_back() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { MaxReceives = 1, HidesRedrivePolicy = true };
        var host = _world.AddHost();
        host.Status = 503;
        var jobs = route.Send(3000, _ => new Job { Host = host });
        var replica = _world.Start(workers: 32, route);

        await Time.Sleep(600);
        Assert.InRange(jobs.Count(job => job.ReceivedAt.Count > 0), 1000, 1360);
        host.Status = null;
        await Time.Until(() => route.InQueue.Count == 0);

        AssertAllStored(jobs);
        Assert.Equal(1, replica.Log["RedrivePolicyUnknown"]);
    });

    [Fact]
    public void After_RetryFor_each_message_gets_its_own_attempts_and_is_given_up() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { MaxReceives = 5, Policy = new() { RetryFor = TimeSpan.FromMinutes(10) } };
        var host = _world.AddHost();
        host.Status = 500;
        var jobs = route.Send(100, _ => new Job { Host = host });
        _world.Start(workers: 32, route);

        await Time.Sleep(600);
        Assert.Equal(100, route.InQueue.Count);
        await Time.Until(() => route.InQueue.Count == 0);

        Assert.All(jobs, job => Assert.True(job is { Requests: >= 5, DeadLetterReason: not null }));
        Assert.InRange(Time.Now.TotalSeconds, 675, 800);
    });

    [Theory]
    [InlineData(500, 1)]
    [InlineData(500, 40)]
    [InlineData(401, 40)]
    public void Files_that_fail_among_healthy_ones_are_given_up_without_waiting_for_RetryFor(int status, int inARow) => _world.Run(async () =>
    {
        var host = _world.AddHost();
        var bad = _route.Send(inARow, _ => new Job { Host = host, Status = status });
        var good = _route.Send(100, _ => new Job { Host = host });
        _world.Start(workers: 8, _route);

        while (!bad.TrueForAll(job => job.IsDeleted))
        {
            good.Add(_route.Send(new Job { Host = host }));
            await Time.Sleep(1);
        }

        Assert.InRange(Time.Now.TotalSeconds, 75, 300);
        Assert.All(bad, job => Assert.True(job is { Requests: >= 5, DeadLetterReason: not null }));
        await Time.Until(() => _route.InQueue.Count == 0);
        AssertAllStored(good);
    });

    [Fact]
    public void One_fresh_message_ends_a_pause_that_a_run_of_bad_URLs_began() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        _route.Send(200, _ => new Job { Host = host, Status = 500 });
        _world.Start(workers: 8, _route);

        for (var round = 0; round < 5; round++)
        {
            await Time.Sleep(31);
            var fresh = _route.Send(new Job { Host = host });
            await Time.Sleep(23);
            Assert.NotNull(fresh.StoredAt);
        }
    });

    [Theory]
    [InlineData(2)]
    [InlineData(32)]
    public void A_message_that_reads_twice_from_a_busy_host_does_not_start_over(int maxConcurrency) => _world.Run(async () =>
    {
        var host = _world.AddHost(maxConcurrency);
        _world.AddHost();
        var jobs = _route.Send(150, _ => new Job { Host = host, ReadsTwice = true, Seconds = 2 });

        await DrainAsync(_route);

        AssertAllStored(jobs);
        Assert.InRange(host.Requests, 300, 340);
    });

    [Fact]
    public void One_file_that_is_served_in_an_outage_does_not_put_the_blame_on_the_others() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        _route.Send(20, _ => new Job { Host = host, Status = 500 });
        _world.Start(workers: 32, _route);
        await Time.Sleep(10);

        var cached = _route.Send(new Job { Host = host });
        await Time.Sleep(1800);

        Assert.Equal((true, 20), (cached.IsDeleted, _route.InQueue.Count));
    });

    [Fact]
    public void One_URLs_503_with_a_long_Retry_After_does_not_close_its_host() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        host.RetryAfter = TimeSpan.FromHours(1);
        var bad = _route.Send(new Job { Host = host, Status = 503 });
        _world.Start(workers: 8, _route);
        await Time.Sleep(5);

        var healthy = _route.Send(20, _ => new Job { Host = host });
        await Time.Sleep(600);

        AssertAllStored(healthy);
        Assert.Equal(1, bad.Requests);
    });

    [Theory]
    [InlineData(429)]
    [InlineData(503)]
    public void Until_empty_does_not_sit_out_a_long_Retry_After(int status) => _world.Run(async () =>
    {
        var host = _world.AddHost();
        (host.Status, host.RetryAfter) = (status, TimeSpan.FromHours(1));
        _route.Send(5, _ => new Job { Host = host });

        await _world.Start(workers: 8, untilEmpty: true, _route).Ended;

        Assert.InRange(Time.Now.TotalSeconds, 300, 320);
    });

    [Fact]
    public void A_batch_of_expired_URLs_is_no_outage() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        var expired = _route.Send(200, _ => new Job { Host = host, Status = 403 });
        var good = _route.Send(new Job { Host = host });

        await DrainAsync(_route);

        Assert.All(expired, job => Assert.True(job is { Requests: 1, DeadLetterReason: not null }));
        Assert.InRange(good.StoredAt!.Value.TotalSeconds, 0, 2);
    });

    [Fact]
    public void Files_that_trickle_from_one_host_leave_a_worker_and_buffers_for_another() => _world.Run(async () =>
    {
        var (slow, quick) = (_world.AddHost(), _world.AddHost());
        var trickling = _route.Send(64, _ => new Job { Host = slow, Seconds = 100, Size = 100_000 });
        var replica = _world.Start(workers: 32, _route);
        await Time.Sleep(5);

        var small = _route.Send(new Job { Host = quick, Size = 1024 });
        await Time.Sleep(2);
        Assert.NotNull(small.StoredAt);
        Assert.All(trickling, job => Assert.Null(job.StoredAt));

        await Time.Sleep(60);
        Assert.Equal([35, 1], replica.Pipeline.Routes[0].Metrics.MeasureLongWaits().Select(count => count.Value));
        Assert.Equal(2, replica.Log["LongWait"]);
    });

    [Fact]
    public void A_list_waits_for_turns_without_starting_over() => _world.Run(async () =>
    {
        var host = _world.AddHost(maxConcurrency: 2);
        var jobs = _route.Send(6, i => new Job { Host = host, Seconds = 3, Items = i % 2 == 0 ? 20 : 1 });

        await DrainAsync(_route);

        AssertAllStored(jobs);
        Assert.All(jobs, job => Assert.Equal(job.Items, job.Requests));
    });

    [Fact]
    public void Lists_of_a_host_that_is_down_leave_their_workers_and_outlast_it() => _world.Run(async () =>
    {
        var (down, up) = (_world.AddHost(), _world.AddHost());
        down.Status = 500;
        var lists = _route.Send(20, _ => new Job { Host = down, Items = 100 });
        _world.Start(workers: 8, _route);
        await Time.Sleep(120);

        var other = _route.Send(new Job { Host = up });
        await Time.Sleep(2);
        Assert.NotNull(other.StoredAt);

        await Time.Sleep(1200);
        down.Status = null;
        await Time.Until(() => _route.InQueue.Count == 0);
        AssertAllStored(lists);
    });

    [Theory]
    [InlineData(401, 1, 120)]
    [InlineData(500, 50, 120)]
    [InlineData(500, 3000, 120)]
    [InlineData(429, 50, 400)]
    public void Until_empty_does_the_rest_and_gives_up_on_a_host_that_stays_down(int status, int messages, int mostSeconds) => _world.Run(async () =>
    {
        var (down, up) = (_world.AddHost(), _world.AddHost());
        (down.Status, down.HasLogin) = (status, true);
        var stuck = _route.Send(messages, _ => new Job { Host = down });
        var healthy = _route.Send(messages > 1000 ? 0 : 20, _ => new Job { Host = up, Seconds = 30 });
        var replica = _world.Start(workers: 32, untilEmpty: true, _route);

        await replica.Ended;

        AssertAllStored(healthy);
        Assert.All(stuck, job => Assert.False(job.IsDeleted));
        Assert.Contains($"HTTP {status}", replica.Pipeline.Routes[0].WhyGivenUp);
        Assert.InRange(Time.Now.TotalSeconds, 20, mostSeconds);
    });

    [Fact]
    public void Until_empty_sees_a_rate_limit_through() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        host.RequestsPerWindow = 5;
        var jobs = _route.Send(300, _ => new Job { Host = host });

        await _world.Start(workers: 32, untilEmpty: true, _route).Ended;

        AssertAllStored(jobs);
    });

    [Fact]
    public void A_stop_hands_back_at_once_the_messages_that_wait_for_a_host() => _world.Run(async () =>
    {
        var host = _world.AddHost();
        host.Status = 500;
        var jobs = _route.Send(100, _ => new Job { Host = host });
        var replica = _world.Start(workers: 8, _route);
        await Time.Sleep(30);

        await replica.StopAsync();

        Assert.InRange(Time.Now.TotalSeconds, 30, 36);
        Assert.All(jobs, job => Assert.True(job.HiddenUntil < Time.Now + TimeSpan.FromSeconds(3) && job.ReceivedAt.Count == 1));
    });

    [Fact]
    public void The_followers_of_a_failing_FIFO_message_keep_their_attempts() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("fifo") { IsFifo = true, MaxReceives = 5 };
        var head = route.Send(new Job { Group = "g", Fails = FailureKind.Transient });
        var followers = route.Send(5, _ => new Job { Group = "g", Fails = FailureKind.Transient, FailingRuns = 3 });

        await DrainAsync(route);

        Assert.NotNull(head.DeadLetterReason);
        Assert.Equal(followers, route.Writes);
        Assert.All(route.Jobs, job => Assert.Single(job.ReceivedAt));
    });

    [Fact]
    public void Attempts_are_counted_on_when_a_full_waiting_room_hands_a_message_back() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Policy = new() { MaxAttempts = 3, RetryDelay = TimeSpan.FromMinutes(5) } };
        var jobs = route.Send(1500, _ => new Job { Fails = FailureKind.Transient });

        await DrainAsync(route);

        Assert.Contains(jobs, job => job.ReceivedAt.Count > 1);
        Assert.All(jobs, job => Assert.Equal(3 * 3, job.Runs));
    });

    private static void AssertAllStored(List<Job> jobs) => Assert.DoesNotContain(jobs, job => job.StoredAt is null || job.WasRedriven);

    private Task DrainAsync(SimulatedRoute route, int replicas = 1)
    {
        for (var i = 0; i < replicas; i++)
        {
            _world.Start(workers: 32, route);
        }

        return Time.Until(() => route.InQueue.Count == 0);
    }
}
