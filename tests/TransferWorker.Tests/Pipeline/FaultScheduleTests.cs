using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>
/// Two replicas, under queue faults, outages, kills and restarts. Throughout, the world checks that nothing is deleted
/// before it is stored and its after-step has run, that the budget holds, that nothing deadlocks, and that every buffer comes back.
/// </summary>
public sealed class FaultScheduleTests
{
    [Fact]
    public void Three_thousand_schedules_lose_nothing_and_keep_FIFO_order() => Assert.All(Enumerable.Range(0, 3000), seed => Simulate(seed));

    [Fact]
    public void A_seed_always_gives_the_same_run() => Assert.All(Enumerable.Range(0, 20), seed => Assert.Equal(Simulate(seed), Simulate(seed)));

    private static List<TimeSpan?> Simulate(int seed)
    {
        var world = new World(seed) { MessageBudget = 3 << 20 };
        var routes = Enumerable.Range(0, world.Random.Next(1, 3)).Select(number => CreateRoute(world, $"r{number}")).ToArray();
        world.Run(async () =>
        {
            var workers = world.Random.Next(2, 9);
            Replica[] replicas = [world.Start(workers, routes), world.Start(workers, routes)];
            for (var faults = world.Random.Next(8); faults > 0; faults--)
            {
                await world.Time.Sleep(world.Random.NextDouble() * (world.Chance(0.5) ? 1 : 40));
                var (route, victim) = (routes[world.Random.Next(routes.Length)], world.Random.Next(2));
                var fault = world.Random.Next(5);
                route.IsQueueDown ^= fault == 0;
                route.IsDestinationDown ^= fault == 1;
                route.IsDeadLetterQueueDown ^= fault == 2;
                if (fault > 2)
                {
                    replicas[victim].IsDead = fault == 3;
                    _ = replicas[victim].StopAsync();
                    replicas[victim] = world.Start(workers, routes);
                }
            }

            Array.ForEach(routes, route => route.IsQueueDown = route.IsDestinationDown = route.IsDeadLetterQueueDown = false);
            await world.Time.Until(() => routes.All(route => route.InQueue.Count == 0));
        });

        Assert.All(routes, Verify);
        return [.. routes.SelectMany(route => route.Jobs).Select(job => job.StoredAt)];
    }

    private static SimulatedRoute CreateRoute(World world, string name)
    {
        var random = world.Random;
        var route = new SimulatedRoute(name)
        {
            IsFifo = world.Chance(0.5),
            Latency = world.Chance(0.5) ? 0.02 : 0.6,
            QueueFaultRate = world.Chance(0.3) ? 0 : 0.2 * random.NextDouble(),
            Policy = new() { MaxAttempts = random.Next(1, 5), VisibilityTimeout = TimeSpan.FromSeconds(30), RetryDelay = TimeSpan.FromSeconds(2), MaxRetryDelay = TimeSpan.FromSeconds(20) },
        };
        route.Send(random.Next(1, 30), _ => new Job
        {
            Group = $"g{random.Next(4)}",
            Seconds = world.Chance(0.05) ? 50 * random.NextDouble() : 0.5 * random.NextDouble(),
            Size = world.Chance(0.7) ? 0 : random.Next(1_200_000),
            BodyLength = world.Chance(0.95) ? 1 : random.Next(1, 1 << 20),
            HasKnownLength = world.Chance(0.5),
            Fails = world.Chance(0.8) ? null : (FailureKind)random.Next(4),
            FailingRuns = random.Next(1, 7),
            Items = world.Chance(0.85) ? 1 : random.Next(2, 8),
            MaxConcurrency = random.Next(1, 6),
            HoldSeconds = world.Chance(0.8) ? null : (world.Chance(0.2) ? 60 : 2) * random.NextDouble(),
            FailingAfterSteps = world.Chance(0.9) ? 0 : 1,
        });
        return route;
    }

    private static void Verify(SimulatedRoute route)
    {
        Assert.All(route.Jobs, job => Assert.True(job.StoredAt is not null || job.DeadLetterReason is not null));

        // No outage, kill or restart may turn a good message into a dead letter, or cut a failing one's attempts short.
        var givenUp = route.Jobs.Where(job => job.DeadLetterReason is not null && job.Fails is not FailureKind.Permanent);
        Assert.All(givenUp, job => Assert.True(job.Fails is FailureKind.Transient or FailureKind.Outage && job.Failures >= route.Policy.MaxAttempts));
        foreach (var group in route.Writes.Where(_ => route.IsFifo).GroupBy(job => job.Group, job => route.Jobs.IndexOf(job)))
        {
            Assert.Equal(group.Order(), group);
        }
    }
}
