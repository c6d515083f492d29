using System.Diagnostics;

namespace Deployment.Tests.Native;

/// <summary>What a warm worker allocates. The budgets leave room for a busy machine, whose batches are less full.</summary>
public sealed class AllocationTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private const string Archive = "Action: archive, Key: '{$id}'";

    [Theory]
    [InlineData(2000, 1000, 6000)]
    [InlineData(100, 250_000, 16_000)]
    public async Task A_message_in_a_backlog_stays_within_its_budget(int count, int length, int budget)
    {
        Configure(Archive);

        var allocated = await MeasureBacklogAsync(Enumerable.Repeat(Body(length), count).ToList());

        AssertBudget(allocated, budget, $"a message of {length:N0} B");
    }

    [Fact]
    public async Task A_message_in_a_batch_stays_within_its_budget()
    {
        Configure("Action: archive, Key: '{$batch}.jsonl.gz', Batch: { Line: envelope }");

        var allocated = await MeasureBacklogAsync(Enumerable.Repeat(Body(1000), 5000).ToList());

        AssertBudget(allocated, 1400, "a message in a batch");
    }

    [Fact]
    public async Task A_transfer_in_a_backlog_stays_within_its_budget()
    {
        Configure("Action: transfer, Key: '{$name}'");

        var allocated = await MeasureBacklogAsync([.. Enumerable.Range(0, 1000).Select(seed => Bodies.Url($"{Files.Url}/{seed}/200000/{seed}.jpg"))]);

        AssertBudget(allocated, 8500, "a file of 200 KB");
    }

    [Fact]
    public async Task A_message_that_arrives_alone_stays_within_its_budget()
    {
        const int Count = 20;
        Configure(Archive);

        var allocated = await MeasureWarmAsync(Start(), async () =>
        {
            for (var i = 0; i < Count; i++)
            {
                await Queue.SendOneAsync(Body(1000));
                await Eventually.True(Queue.IsEmptyAsync);
            }
        });

        AssertBudget(allocated / Count, 16_000, "a message alone");
    }

    [Fact]
    public async Task An_empty_poll_stays_within_its_budget()
    {
        Configure(Archive);
        var (worker, idling) = (Start(), new Stopwatch());

        var allocated = await MeasureWarmAsync(worker, async () =>
        {
            idling.Restart();
            await Task.Delay(TimeSpan.FromSeconds(6));
            idling.Stop();
        });

        // The route polls once a second.
        AssertBudget(allocated / idling.Elapsed.TotalSeconds, 10_000, "an empty poll");
    }

    private static string Body(int length) => $$"""{"data":"{{new string('x', length)}}"}""";

    private static void AssertBudget(double allocated, int budget, string what)
    {
        Executable.Report($"{allocated:N0} B for {what}");
        Assert.InRange(allocated, 1, budget);
    }

    /// <summary>Does the work twice, and returns what the second time allocated, less the scrape that counts it.</summary>
    private static async Task<double> MeasureWarmAsync(ChildProcess worker, Func<Task> work)
    {
        await ReadAllocatedAsync(worker);
        await work();
        var beforeScrape = await ReadAllocatedAsync(worker);
        var before = await ReadAllocatedAsync(worker);
        await work();
        var after = await ReadAllocatedAsync(worker);
        return after - before - (before - beforeScrape);
    }

    private static async Task<double> ReadAllocatedAsync(ChildProcess worker) =>
        OperationsPort.Value(await worker.Port().ScrapeAsync(), "dotnet_gc_heap_total_allocated_bytes_total");

    /// <summary>The difference between a process that finds the messages once and one that finds them twice, for each message.</summary>
    private async Task<double> MeasureBacklogAsync(List<string> bodies)
    {
        var once = await DrainAsync(bodies);
        var twice = await DrainAsync([.. bodies, .. bodies]);
        return (twice - once) / bodies.Count;
    }

    private async Task<double> DrainAsync(List<string> bodies)
    {
        // A call to SQS holds at most 1 MiB.
        await Parallel.ForEachAsync(bodies.Chunk(bodies[0].Length > 100_000 ? 1 : 10), async (batch, _) => await Queue.SendAsync(batch));
        var output = await RunAsync(0, "run", "--until-empty");

        var summary = LogLines.Events(output.Split('\n'), "Summary").Single();
        Assert.Equal(bodies.Count, summary.GetProperty("stored").GetInt32());
        return summary.GetProperty("allocatedBytes").GetInt64();
    }
}
