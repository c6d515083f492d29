using TransferWorker.Model;
using TransferWorker.Tests.Pipeline.Simulation;

namespace TransferWorker.Tests.Pipeline;

/// <summary>Bodies of 1 MiB in the least memory that a config can give them, in simulated time.</summary>
public sealed class LargeMessageTests
{
    private readonly World _world = new() { MessageBudget = MessageMemory.CapacityFor(10 << 20) };

    [Fact]
    public void Many_routes_take_turns_and_no_message_is_received_twice()
    {
        var routes = Enumerable.Range(0, 32).Select(number => new SimulatedRoute($"r{number}")).ToArray();
        var jobs = routes.SelectMany(route => route.Send(5, _ => Large(seconds: 0.2))).ToList();

        Drain(routes);

        Assert.All(jobs, job => Assert.Single(job.ReceivedAt));
        Assert.InRange(jobs.Max(job => job.StoredAt!.Value.TotalSeconds), 16, 20);
    }

    [Fact]
    public void A_backlog_of_slow_messages_waits_in_its_queue_and_not_in_a_reply()
    {
        var routes = Enumerable.Range(0, 4).Select(number => new SimulatedRoute($"r{number}")).ToArray();
        var jobs = routes.SelectMany(route => route.Send(6, i => Large(seconds: i == 0 ? 1 : 100))).ToList();

        Drain(routes);

        Assert.All(jobs, job => Assert.Single(job.ReceivedAt));
    }

    [Fact]
    public void Routes_that_are_stuck_on_large_messages_do_not_slow_one_with_small_ones() => _world.Run(async () =>
    {
        SimulatedRoute[] routes = [new("a"), new("b"), new("c"), new("small")];
        Array.ForEach(routes[..3], route => route.Send(10, _ => Large(seconds: 600)));
        _world.Start(32, routes);
        await _world.Time.Sleep(5);

        var jobs = routes[3].Send(1000, _ => new Job { BodyLength = 1000 });
        await _world.Time.Sleep(5);

        Assert.All(jobs, job => Assert.NotNull(job.StoredAt));
    });

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public void A_reply_that_is_larger_than_the_memory_is_worked_off_as_it_is_read(bool isFifo)
    {
        var route = new SimulatedRoute("r") { IsFifo = isFifo };
        route.Send(new Job { Group = "g" });
        List<Job> jobs = [];

        _world.Run(async () =>
        {
            _world.Start(32, route);
            await _world.Time.Sleep(5);
            jobs = route.Send(10, i => new Job { BodyLength = 1 << 20, Group = "g", Fails = i == 1 ? FailureKind.Transient : null, FailingRuns = isFifo ? 3 : 0 });
            await _world.Time.Until(() => route.InQueue.Count == 0);
        });

        Assert.Single(jobs.Select(job => job.ReceivedAt[0]).Distinct());
        Assert.All(jobs, job => Assert.True(job.StoredAt is not null && (isFifo || job.ReceivedAt.Count == 1)));
        Assert.True(!isFifo || route.Jobs.SequenceEqual(route.Writes));
    }

    private static Job Large(double seconds) => new() { BodyLength = 1 << 20, Seconds = seconds };

    private void Drain(SimulatedRoute[] routes) => _world.Run(() =>
    {
        _world.Start(32, routes);
        return _world.Time.Until(() => routes.All(route => route.InQueue.Count == 0));
    });
}
