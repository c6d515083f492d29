using System.Diagnostics.Metrics;
using Microsoft.Extensions.Logging.Abstractions;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Queues;
using TransferWorker.Sources;
using TransferWorker.Sources.Hosts;
using TransferWorker.Telemetry;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The real pipeline and buffer pool, among simulated queues and stores. All that happens follows from the seed.</summary>
internal sealed class World(int seed = 0)
{
    private readonly List<Replica> _replicas = [];
    private readonly List<string> _violations = [];
    private readonly List<Task> _watched = [];

    public SimulatedTime Time { get; } = new();

    public int MessageBudget { get; set; } = 8 << 20;

    public int BufferBudget { get; set; } = 1 << 20;

    public List<SimulatedHost> Hosts { get; } = [];

    public Random Random { get; } = new(seed);

    public bool Chance(double probability) => Random.NextDouble() < probability;

    /// <summary>Only replicas that start later know it.</summary>
    public SimulatedHost AddHost(int? maxConcurrency = null)
    {
        Hosts.Add(new SimulatedHost($"host{Hosts.Count}.test", maxConcurrency, Time));
        return Hosts[^1];
    }

    /// <summary>Notes a broken promise. An exception here would be taken for one more fault, and survived.</summary>
    public void Require(bool holds, string otherwise) => _violations.AddRange(holds ? [] : [otherwise]);

    /// <summary>For work that the simulation itself leaves running. It must have ended well by the end.</summary>
    public void Watch(Task work) => _watched.Add(work);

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

                // A renewal that hangs keeps its receipt until its deadline.
                await Time.Sleep(60);
            },
            mostHours);
        Assert.Empty(_violations);
        Assert.All(_watched, work => Assert.True(work.IsCompletedSuccessfully));
        Assert.All(_replicas, replica => Assert.False(replica.Supervisor.HasCrashed));

        // The audit fails unless every buffer came back.
        _replicas.ForEach(replica => replica.Dispose());
    }
}

internal sealed class Replica : IDisposable
{
    public static readonly TimeSpan Grace = TimeSpan.FromSeconds(20);

    private readonly CancellationTokenSource _stop = new();
    private readonly Meters _meters = new();

    public Replica(World world, int workers, bool untilEmpty, SimulatedRoute[] routes)
    {
        Workers = workers;
        Clock = new ReplicaClock(world.Time);
        Pool = new BlockPool(world.BufferBudget, audited: true);
        Neighbours = new Neighbours(workers, routes.Sum(route => Math.Max(route.Choices.Length, 1)), HasGateway: false, HasSeveralHosts: world.Hosts.Count > 1);
        var shares = new HostShares(Neighbours, Clock, NullLogger<HostShares>.Instance) { Random = world.Random };
        Sources = world.Hosts.ToDictionary(host => host, host => host.Connect(Clock, workers, shares));
        Memory = new AuditedMessageMemory(world.MessageBudget);
        var options = new PipelineOptions(workers, Grace, untilEmpty) { HasSeveralHosts = Neighbours.HasSeveralHosts };
        var context = new PipelineContext(options, Memory, Clock, Supervisor, Log) { Random = world.Random };
        Metrics = new TransferMetrics(_meters);
        Pipeline = new TransferPipeline([.. routes.Select(Subscribe)], context, Metrics);
        Ended = Pipeline.RunAsync(_stop.Token);

        Subscription Subscribe(SimulatedRoute route) => new(
            new SimulatedQueue(world, this, route),
            route switch
            {
                { Choices.Length: > 0 } => new SimulatedChooser(this, route).Route,
                { Batch: null } => new SimulatedStages(world, this, route).Route,
                _ => new SimulatedBatchStages(world, this, route).Route,
            },
            route.HasDeadLetters ? new DeadLetterQueue(new SimulatedQueue(world, this, route, isForDeadLetters: true)) : null,
            route.Policy with { BatchAge = route.Choices.Append(route).Max(one => one.Batch?.MaxAge ?? TimeSpan.Zero) })
        {
            Choices = [.. route.Choices.Select(Subscribe)],
        };
    }

    public int Workers { get; }

    public ReplicaClock Clock { get; }

    public BlockPool Pool { get; }

    public Neighbours Neighbours { get; }

    public Dictionary<SimulatedHost, AllowedSource> Sources { get; }

    public LogCounter Log { get; } = new();

    public AuditedMessageMemory Memory { get; }

    public TransferMetrics Metrics { get; }

    public TransferPipeline Pipeline { get; }

    public Supervisor Supervisor { get; } = new(NullLogger<Supervisor>.Instance);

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
        _meters.Dispose();
        Pool.Dispose();

        // A replica may end with messages held, or in a poll that hangs. Otherwise all its memory must be back.
        if (Pipeline.Routes.All(route => route.Consumer.HeldCount == 0))
        {
            ((IDisposable)Memory).Dispose();
            Assert.All(Pipeline.Routes, route => Assert.Equal(0, route.Batcher?.BytesInUse ?? 0));
        }

        Memory.Abandon();
    }

    private sealed class Meters : IMeterFactory
    {
        private readonly Meter _meter = new("Simulation");

        public Meter Create(MeterOptions options) => _meter;

        public void Dispose() => _meter.Dispose();
    }
}
