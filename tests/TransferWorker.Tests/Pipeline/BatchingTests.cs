using System.Diagnostics.Metrics;
using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>When batches are written, and what becomes of their messages, in simulated time.</summary>
public sealed class BatchingTests
{
    private static readonly BatchLimits Usual = new(16 << 20, 100_000, TimeSpan.FromMinutes(1));

    private readonly World _world = new();
    private readonly SimulatedRoute _route = new("main") { Batch = Usual, MaxReceives = 5 };

    private SimulatedTime Time => _world.Time;

    [Fact]
    public void A_batch_holds_no_worker_needs_no_renewal_and_is_written_at_its_age_in_an_idle_queue() => _world.Run(async () =>
    {
        var jobs = _route.Send(3000, _ => Event());
        var replica = _world.Start(workers: 1, _route);

        await Time.Sleep(59);
        Assert.All(jobs, job => Assert.Equal((1, false), (job.Runs, job.IsDeleted)));
        await Time.Sleep(5);

        Assert.Equal(jobs, Assert.Single(_route.BatchWrites).Rows);
        Assert.Equal((0, 0, "age"), (_route.InQueue.Count, _route.VisibilityChanges, CausesOf(replica)));
    });

    [Fact]
    public void A_messages_age_leaves_out_its_time_in_an_open_batch() => _world.Run(async () =>
    {
        await Time.Sleep(7);
        _route.Send(10, _ => Event());
        var replica = _world.Start(workers: 4, _route);
        List<double> ages = [];
        using var listener = new MeterListener();
        listener.SetMeasurementEventCallback<double>((_, seconds, _, _) => ages.Add(seconds));
        listener.EnableMeasurementEvents(replica.Metrics.Age);

        await Time.Until(() => _route.InQueue.Count == 0);

        // A simulated message is sent at the start of time.
        Assert.Equal(10, ages.Count);
        Assert.All(ages, age => Assert.InRange(age, 7, 8));
    });

    [Theory]
    [InlineData(100_000, 1000, 10, "size")]
    [InlineData(1 << 20, 250, 4, "messages")]
    public void A_batch_is_written_when_it_is_full(int maxSize, int maxMessages, int objects, string cause) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual with { MaxSize = maxSize, MaxMessages = maxMessages } };
        route.Send(1001, _ => Event(bodyLength: 995));
        var replica = _world.Start(workers: 8, route);

        await Time.Sleep(10);

        Assert.Equal((objects, 1, cause), (route.BatchWrites.Count, route.InQueue.Count, CausesOf(replica)));
    });

    [Fact]
    public void Under_pressure_the_largest_is_written_first() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual, BatchBudget = 4 << 20 };
        route.Send(10_000, i => Event(i % 10 == 0 ? $"small{i % 100}" : "large"));
        var replica = _world.Start(workers: 8, route);

        await Time.Sleep(50);

        Assert.All(route.BatchWrites, write => Assert.Equal("large", write.Rows[0].Group));
        Assert.Equal("memory", CausesOf(replica));
    });

    [Fact]
    public void Any_number_of_partitions_fits_and_large_rows_find_room_among_them() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual, BatchBudget = 4 << 20 };
        var jobs = route.Send(10_000, i => new Job { Group = $"{i % 5000}", BodyLength = 1000, Size = i % 1000 == 999 ? 2_900_000 : 0 });
        var batcher = _world.Start(workers: 32, route).Pipeline.Routes[0].Batcher!;
        var mostRows = 0;

        await Time.Until(() => (mostRows = Math.Max(mostRows, batcher.Rows)) > 0 && route.InQueue.Count == 0, everySeconds: 0.01);

        Assert.All(jobs, job => Assert.Single(job.ReceivedAt));
        Assert.InRange(mostRows, 500, (4 << 20) / 1500);
        Assert.InRange(Time.Now.TotalSeconds, 60, 130);
    });

    [Fact]
    public void An_outage_spends_no_attempt_and_no_receive_and_the_same_rows_are_tried_again() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual, MaxReceives = 1, Policy = new() { MaxAttempts = 1 }, IsDestinationDown = true };
        var jobs = route.Send(30_000, _ => Event());
        _world.Start(workers: 32, route);

        await Time.Sleep(600);
        route.IsDestinationDown = false;
        await Time.Until(() => route.InQueue.Count == 0);

        Assert.Equal(jobs.Count, route.BatchWrites.Where(write => write.IsStored).Sum(write => write.Rows.Count));
        Assert.Equal(route.BatchWrites[0].Rows, route.BatchWrites.Find(write => write.IsStored && write.Rows[0] == jobs[0]).Rows);
        Assert.InRange(route.MaxOpenCalls, 1, 200);
    });

    [Fact]
    public void A_partition_that_is_refused_is_given_up_after_its_attempts_while_the_others_go_on() => _world.Run(async () =>
    {
        var refused = _route.Send(500, _ => new Job { Group = "closed", IsRefused = true });
        var stored = _route.Send(500, _ => Event());
        var replica = _world.Start(workers: 8, _route);

        await Time.Until(() => _route.InQueue.Count == 0);

        Assert.All(refused, job => Assert.True(job is { Failures: >= 5, DeadLetterReason: not null, ReceivedAt.Count: 1 }));
        Assert.All(stored, job => Assert.InRange(job.StoredAt!.Value.TotalSeconds, 60, 62));
        Assert.Equal(0, replica.Log["RoutePaused"]);
    });

    [Theory]
    [InlineData(1)]
    [InlineData(20)]
    public void Refused_partitions_that_would_fill_the_memory_do_not_keep_out_a_healthy_one(int partitions) => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual with { MaxAge = TimeSpan.FromSeconds(5) }, BatchBudget = 4 << 20, MaxReceives = 5 };
        route.Send(300, i => new Job { Group = $"closed{i % partitions}", IsRefused = true, BodyLength = 50_000 });
        var healthy = route.Send(50, _ => Event());
        _world.Start(workers: 8, route);

        await Time.Sleep(90);

        Assert.All(healthy, job => Assert.NotNull(job.StoredAt));
    });

    [Theory]
    [InlineData("well", 6)]
    [InlineData("down", 9)]
    [InlineData("silent", 21)]
    public void A_stop_writes_the_open_batches_or_hands_their_messages_back(string destination, int mostSeconds) => _world.Run(async () =>
    {
        var jobs = _route.Send(2000, i => Event($"{i % 100}"));
        var replica = _world.Start(workers: 8, _route);
        await Time.Sleep(10);
        (_route.IsDestinationDown, _route.IsDestinationSilent) = (destination == "down", destination == "silent");

        await replica.StopAsync();

        Assert.All(jobs, job => Assert.True(destination == "well" ? job.IsDeleted : !job.IsDeleted && job.HiddenUntil <= Time.Now));
        Assert.InRange(Time.Now.TotalSeconds - 10, 0, mostSeconds);
    });

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void Until_empty_does_not_wait_for_a_batchs_age(bool isDown) => _world.Run(async () =>
    {
        _route.IsDestinationDown = isDown;
        _route.Send(100, _ => Event());
        var replica = _world.Start(workers: 8, untilEmpty: true, _route);

        await replica.Ended;

        Assert.Equal((isDown ? 100 : 0, !isDown), (_route.InQueue.Count, replica.Pipeline.Routes[0].WasDrained));
        Assert.InRange(Time.Now.TotalSeconds, 1, isDown ? 25 : 5);
    });

    [Fact]
    public void Batches_are_written_early_while_the_replicas_near_the_limit_on_messages_in_flight() => _world.Run(async () =>
    {
        _route.InFlightElsewhere = 85_000;
        _route.Send(10_000, _ => Event());
        var replica = _world.Start(workers: 8, _route);

        await Time.Sleep(20);

        Assert.Equal("in_flight", CausesOf(replica));
        Assert.InRange(_route.InQueue.Count, 0, 5000);
    });

    [Fact]
    public void A_steady_208_messages_a_second_on_three_replicas_cost_few_calls() => _world.Run(async () =>
    {
        var route = new SimulatedRoute("r") { Batch = Usual with { MaxAge = TimeSpan.FromSeconds(10) }, PollInterval = 0.005 };
        Enumerable.Range(0, 3).ToList().ForEach(_ => _world.Start(workers: 32, route));

        while (Time.Now.TotalSeconds < 40)
        {
            route.Send(Event());
            await Time.Sleep(0.005);
        }

        await Time.Until(() => route.InQueue.Count == 0);
        Assert.InRange(route.Calls / 2.0 / route.Jobs.Count, 0.2, 0.28);
    });

    [Fact]
    public void Schedules_with_kills_freezes_and_outages_lose_no_row() => Assert.All(Enumerable.Range(0, 500), seed =>
    {
        var world = new World(seed) { MessageBudget = 3 << 20 };
        var random = world.Random;
        var route = new SimulatedRoute("r")
        {
            Batch = new(random.Next(1000, 3_000_000), random.Next(1, 100), TimeSpan.FromSeconds(random.Next(1, 40))),
            BatchBudget = 7 << 19,
            QueueFaultRate = world.Chance(0.3) ? 0 : 0.2 * random.NextDouble(),
            Policy = new() { VisibilityTimeout = TimeSpan.FromSeconds(30), MaxAttempts = random.Next(1, 4) },
        };
        var partitions = random.Next(1, 50);
        route.Send(random.Next(1, 200), _ => new Job
        {
            Group = $"{random.Next(partitions)}",
            BodyLength = world.Chance(0.95) ? random.Next(1, 2000) : random.Next(1, 1 << 20),
            Size = world.Chance(0.9) ? 0 : random.Next(1 << 20),
            Seconds = random.NextDouble(),
            Fails = world.Chance(0.95) ? null : FailureKind.Permanent,
        });
        world.Run(async () =>
        {
            var workers = random.Next(1, 9);
            Replica[] replicas = [world.Start(workers, route), world.Start(workers, route)];
            for (var faults = random.Next(8); faults > 0; faults--)
            {
                await world.Time.Sleep(random.NextDouble() * (world.Chance(0.5) ? 1 : 40));
                var (fault, victim) = (random.Next(5), random.Next(2));
                route.IsQueueDown ^= fault == 0;
                route.IsDestinationDown ^= fault == 1;
                await (fault == 2 ? replicas[victim].Clock.FreezeAsync(80) : Task.CompletedTask);
                if (fault > 2)
                {
                    replicas[victim].IsDead = fault == 3;
                    _ = replicas[victim].StopAsync();
                    replicas[victim] = world.Start(workers, route);
                }
            }

            route.IsQueueDown = route.IsDestinationDown = false;
            await world.Time.Until(() => route.InQueue.Count == 0);
        });

        Assert.All(route.Jobs, job => Assert.Equal((job.Fails is null, job.Fails is not null), (job.StoredAt is not null, job.DeadLetterReason is not null)));
    });

    private static Job Event(string partition = "p", int bodyLength = 1000) => new() { Group = partition, BodyLength = bodyLength };

    private static string CausesOf(Replica replica) =>
        string.Join(' ', replica.Pipeline.Routes[0].Metrics.MeasureBatches().Where(count => count.Value > 0).Select(count => count.Tags[1].Value));
}
