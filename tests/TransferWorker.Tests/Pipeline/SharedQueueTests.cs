using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Routes that share a queue, and routes with events. The queue checks that a message is deleted only when all its routes are done and have told so.</summary>
public sealed class SharedQueueTests
{
    private static readonly DeliveryPolicy Quick = new() { MaxAttempts = 3, VisibilityTimeout = TimeSpan.FromSeconds(30), RetryDelay = TimeSpan.FromSeconds(2), MaxRetryDelay = TimeSpan.FromSeconds(20) };

    [Fact]
    public void Six_hundred_schedules_lose_no_work_and_no_event_and_keep_FIFO_order() => Assert.All(Enumerable.Range(0, 600), Simulate);

    [Theory]
    [InlineData(false, 800)]
    [InlineData(true, 800)]
    [InlineData(false, 3000)]
    [InlineData(true, 3000)]
    public void A_route_that_is_stuck_holds_up_no_other_and_loses_nothing(bool byEvents, int stuck)
    {
        var world = new World();
        SimulatedRoute ill = new("ill") { Announces = byEvents, IsDestinationDown = !byEvents, IsEventQueueDown = byEvents }, well = new("well");
        var queue = new SimulatedRoute("queue") { Choices = [ill, well], MaxReceives = 10 };
        for (var n = 0; n < 2 * stuck; n++)
        {
            queue.SendTo(n % 2 == 0 ? 1UL : 2UL, _ => new Job());
        }

        world.Run(async () =>
        {
            world.Start(32, queue);
            await world.Time.Sleep(60);
            Assert.Equal(stuck, well.Writes.Count);
            await world.Time.Sleep(600);
            ill.IsDestinationDown = ill.IsEventQueueDown = false;
            await world.Time.Until(() => queue.InQueue.Count == 0);
        });

        Assert.Equal((stuck, stuck), (ill.Writes.Count, well.Writes.Count));
        Assert.DoesNotContain(queue.Jobs, job => job.WasRedriven);
    }

    [Fact]
    public void A_routes_retries_do_not_repeat_anothers_work()
    {
        var world = new World();
        SimulatedRoute flaky = new("flaky"), well = new("well");
        var queue = new SimulatedRoute("queue") { Choices = [flaky, well] };
        queue.SendTo(3, route => new Job { Fails = route == flaky ? FailureKind.Transient : null, FailingRuns = 10 });

        world.Run(async () =>
        {
            world.Start(4, queue);
            await world.Time.Until(() => queue.InQueue.Count == 0);
        });

        Assert.Equal((11, 1, 1), (flaky.Jobs[0].Runs, well.Jobs[0].Runs, queue.Jobs[0].ReceivedAt.Count));
    }

    [Fact]
    public void Until_empty_finishes_the_healthy_routes_before_it_gives_up_on_a_paused_one()
    {
        var world = new World();
        SimulatedRoute ill = new("ill") { IsDestinationDown = true }, well = new("well");
        var queue = new SimulatedRoute("queue") { Choices = [ill, well] };
        for (var n = 0; n < 200; n++)
        {
            queue.SendTo(n < 20 ? 1UL : 2UL, route => new Job { Seconds = route == well ? 5 : 0.01 });
        }

        world.Run(() => world.Start(4, untilEmpty: true, queue).Ended);

        Assert.Equal((180, 20), (well.Writes.Count, queue.InQueue.Count));
    }

    private static void Simulate(int seed)
    {
        var world = new World(seed) { MessageBudget = 3 << 20 };
        var queue = CreateQueue(world);
        world.Run(async () =>
        {
            var workers = world.Random.Next(3, 9);
            Replica[] replicas = [world.Start(workers, queue), world.Start(workers, queue)];
            for (var faults = world.Random.Next(8); faults > 0; faults--)
            {
                await world.Time.Sleep(world.Random.NextDouble() * (world.Chance(0.5) ? 1 : 40));
                var (route, victim, fault) = (queue.Choices[world.Random.Next(queue.Choices.Length)], world.Random.Next(2), world.Random.Next(6));
                queue.IsQueueDown ^= fault == 0;
                route.IsDestinationDown ^= fault == 1;
                route.IsDeadLetterQueueDown ^= fault == 2;
                route.IsEventQueueDown ^= fault == 3;
                if (fault > 3)
                {
                    replicas[victim].IsDead = fault == 4;
                    _ = replicas[victim].StopAsync();
                    replicas[victim] = world.Start(workers, queue);
                }
            }

            queue.IsQueueDown = false;
            Array.ForEach(queue.Choices, route => route.IsDestinationDown = route.IsDeadLetterQueueDown = route.IsEventQueueDown = false);
            await world.Time.Until(() => queue.InQueue.Count == 0);
        });

        Assert.All(queue.Choices.SelectMany(route => route.Jobs), job => Assert.True(job.DeadLetterReason is null || job.Fails is not null));
        foreach (var group in queue.Jobs.Where(_ => queue.IsFifo).GroupBy(job => job.Group))
        {
            // No route starts on a message before all routes have stored the one ahead of it.
            var times = group.SelectMany(job => queue.PartsOf(job).Select(part => part.Job.StoredAt).OfType<TimeSpan>().Order());
            Assert.Equal(times.Order(), times);
        }
    }

    private static SimulatedRoute CreateQueue(World world)
    {
        var (random, isFifo, faultRate) = (world.Random, world.Chance(0.4), world.Chance(0.4) ? 0 : 0.2 * world.Random.NextDouble());
        var routes = Enumerable.Range(0, random.Next(1, 4)).Select(number => !isFifo && world.Chance(0.25)
            ? new SimulatedRoute($"r{number}") { Policy = Quick, Batch = new(1 << 20, 5, TimeSpan.FromSeconds(10)), BatchBudget = 4 << 20 }
            : new SimulatedRoute($"r{number}") { Policy = Quick, Announces = world.Chance(0.5), QueueFaultRate = faultRate });
        var queue = new SimulatedRoute("queue") { Choices = [.. routes], IsFifo = isFifo, Policy = Quick, QueueFaultRate = faultRate, Latency = world.Chance(0.5) ? 0.02 : 0.6 };
        for (var count = random.Next(1, 30); count > 0; count--)
        {
            var (group, length) = ($"g{random.Next(4)}", world.Chance(0.95) ? 1 : random.Next(1, 100_000));
            queue.SendTo((ulong)random.Next(1 << queue.Choices.Length), route => new Job
            {
                Group = group,
                BodyLength = length,
                Seconds = world.Chance(0.05) ? 50 * random.NextDouble() : 0.5 * random.NextDouble(),
                Fails = world.Chance(0.8) ? null : (FailureKind)random.Next(2),
                FailingRuns = random.Next(1, 12),
                Items = route.Batch is not null || world.Chance(0.85) ? 1 : random.Next(2, 8),
            });
        }

        return queue;
    }
}
