using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Two replicas and a queue that redrives at 5, under every kind of everyday trouble at once, beside a route that has none.</summary>
public sealed class TroubleScheduleTests
{
    [Fact]
    public void No_message_is_given_up_before_its_own_attempts_and_a_healthy_route_keeps_moving() => Assert.All(Enumerable.Range(0, 300), Simulate);

    private static void Simulate(int seed)
    {
        var world = new World(seed) { BufferBudget = 3 << 20 };
        SimulatedHost[] hosts = [world.AddHost(world.Random.Next(1, 9)), world.AddHost()];
        var healthyHost = world.AddHost();
        var troubled = CreateTroubledRoute(world, hosts);
        var healthy = new SimulatedRoute("healthy") { MaxReceives = 5 };
        world.Run(async () =>
        {
            var workers = world.Random.Next(4, 17);
            Replica[] replicas = [world.Start(workers, troubled, healthy), world.Start(workers, troubled, healthy)];

            // The redrive policy leaves two receives for restarts, and a freeze costs one too.
            var restartsLeft = 2;
            for (var faults = world.Random.Next(2, 10); faults > 0; faults--)
            {
                ChangeTrouble(world, troubled, hosts[world.Random.Next(2)]);
                await world.Time.Sleep(world.Random.NextDouble() * (world.Chance(0.5) ? 2 : 120));
                await AssertMovesAsync(world, healthy, healthyHost);
                if (restartsLeft > 0 && world.Chance(0.2))
                {
                    restartsLeft--;
                    replicas[0] = await DisturbAsync(world, replicas[0], troubled, healthy);
                }
            }

            (troubled.IsDestinationDown, troubled.SlowDownRate) = (false, 0);
            Array.ForEach(hosts, host => (host.Status, host.RequestsPerWindow) = (null, int.MaxValue));
            while (troubled.InQueue.Count > 0)
            {
                // Only what is stored meanwhile shows that a message's failure is its own.
                Array.ForEach(hosts, host => troubled.Send(new Job { Host = host, Group = $"later{troubled.Jobs.Count}" }));
                await world.Time.Sleep(20);
            }
        });

        Assert.All(troubled.Jobs, job => Verify(troubled, job));
        foreach (var group in troubled.Writes.Where(_ => troubled.IsFifo).GroupBy(job => job.Group, job => troubled.Jobs.IndexOf(job)))
        {
            Assert.Equal(group.Order(), group);
        }
    }

    private static SimulatedRoute CreateTroubledRoute(World world, SimulatedHost[] hosts)
    {
        var random = world.Random;
        var route = new SimulatedRoute("troubled")
        {
            IsFifo = world.Chance(0.5),
            MaxReceives = 5,
            RefusesWhenDown = world.Chance(0.5),
            Policy = new() { MaxAttempts = random.Next(3, 6) },
        };
        var groups = random.Next(1, 200);
        route.Send(world.Chance(0.03) ? 1500 : random.Next(1, 80), _ => new Job
        {
            Group = $"g{random.Next(groups)}",
            Host = hosts[random.Next(2)],
            Seconds = world.Chance(0.1) ? 100 * random.NextDouble() : 0.5 * random.NextDouble(),
            Size = world.Chance(0.6) ? 0 : random.Next(1_200_000),
            HasKnownLength = world.Chance(0.5),
            Items = world.Chance(0.9) ? 1 : random.Next(2, 8),
            Status = world.Chance(0.95) ? null : random.GetItems([404, 500], 1)[0],
            IsRefused = world.Chance(0.03),
            Fails = world.Chance(0.95) ? null : FailureKind.Transient,
            FailingRuns = world.Chance(0.5) ? 2 : int.MaxValue,
        });
        return route;
    }

    private static void ChangeTrouble(World world, SimulatedRoute route, SimulatedHost host)
    {
        switch (world.Random.Next(4))
        {
            case 0:
                route.IsDestinationDown = !route.IsDestinationDown;
                break;
            case 1:
                route.SlowDownRate = 0.5 - route.SlowDownRate;
                break;
            case 2:
                host.Status = host.Status is null ? 503 : null;
                break;
            default:
                host.RequestsPerWindow = world.Random.Next(3, 30);
                break;
        }
    }

    private static async Task AssertMovesAsync(World world, SimulatedRoute route, SimulatedHost host)
    {
        Job[] jobs = [route.Send(new Job { Host = host, Size = 1_000_000 }), route.Send(new Job { Host = host, Size = 5000, HasKnownLength = false })];
        await world.Time.Sleep(5);
        Assert.All(jobs, job => Assert.NotNull(job.StoredAt));
    }

    private static async Task<Replica> DisturbAsync(World world, Replica replica, params SimulatedRoute[] routes)
    {
        if (world.Chance(0.4))
        {
            await replica.Clock.FreezeAsync(90);
            return replica;
        }

        replica.IsDead = world.Chance(0.5);
        await replica.StopAsync();
        return world.Start(replica.Workers, routes);
    }

    private static void Verify(SimulatedRoute route, Job job)
    {
        Assert.False(job.WasRedriven, $"The queue gave up message {job.Id}.");
        if (job.DeadLetterReason is null)
        {
            Assert.NotNull(job.StoredAt);
            return;
        }

        var isBad = job.Status is not null || job.IsRefused || (job.Fails is not null && job.FailingRuns == int.MaxValue);
        Assert.True(isBad || job.FailedAlone, $"Message {job.Id} is healthy, and was given up: {job.DeadLetterReason}");
        Assert.True(job.Status == 404 || job.Failures >= route.Policy.MaxAttempts, $"Message {job.Id} was given up early.");
    }
}
