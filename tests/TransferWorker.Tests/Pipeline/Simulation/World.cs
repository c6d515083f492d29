using Microsoft.Extensions.Logging.Abstractions;
using Storage.Core.Buffers;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The real pipeline and buffer pool, among simulated queues and stores. All that happens follows from the seed.</summary>
internal sealed class World(int seed = 0)
{
    private readonly List<Replica> _replicas = [];
    private readonly List<string> _violations = [];

    public SimulatedTime Time { get; } = new();

    public Random Random { get; } = new(seed);

    public bool Chance(double probability) => Random.NextDouble() < probability;

    /// <summary>Notes a broken promise. An exception here would be taken for one more fault, and survived.</summary>
    public void Require(bool holds, string otherwise) => _violations.AddRange(holds ? [] : [otherwise]);

    public Replica Start(int workers, params SimulatedRoute[] routes) => Start(workers, untilEmpty: false, routes);

    public Replica Start(int workers, bool untilEmpty, params SimulatedRoute[] routes)
    {
        _replicas.Add(new Replica(this, workers, untilEmpty, routes));
        return _replicas[^1];
    }

    public void Run(Func<Task> scenario, double mostHours = 6)
    {
        Time.Run(
            async () =>
            {
                await scenario();
                await Task.WhenAll(_replicas.Select(replica => replica.StopAsync()));
            },
            mostHours);
        Assert.Empty(_violations);

        // The audit fails unless every buffer came back.
        _replicas.ForEach(replica => replica.Dispose());
    }
}

internal sealed class Replica : IDisposable
{
    public static readonly TimeSpan Grace = TimeSpan.FromSeconds(20);

    private readonly CancellationTokenSource _stop = new();
    private readonly TransferMetrics _metrics;

    public Replica(World world, int workers, bool untilEmpty, SimulatedRoute[] routes)
    {
        Workers = workers;
        _metrics = new TransferMetrics(Pool);
        Pipeline = new TransferPipeline(
            [.. routes.Select(route => new Route(
                route.Name,
                new SimulatedQueue(world, this, route),
                route.HasDeadLetters ? new SimulatedQueue(world, this, route, isForDeadLetters: true) : null,
                new SimulatedAction(world, this, route),
                route.Policy))],
            new PipelineContext(workers, Grace, _metrics, NullLogger.Instance) { Clock = world.Time, Random = world.Random, UntilEmpty = untilEmpty });
        Ended = Pipeline.RunAsync(_stop.Token);
    }

    public int Workers { get; }

    public BlockPool Pool { get; } = new(1 << 20, audited: true);

    public TransferPipeline Pipeline { get; }

    public Task Ended { get; }

    public int Running { get; set; }

    /// <summary>As after SIGKILL, nothing it does reaches a queue or a store.</summary>
    public bool IsDead { get; set; }

    public Task StopAsync()
    {
        _stop.Cancel();
        return Ended;
    }

    public void Dispose()
    {
        _stop.Dispose();
        _metrics.Dispose();
        Pool.Dispose();
    }
}
