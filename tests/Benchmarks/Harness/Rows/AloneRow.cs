using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

/// <summary>Messages that share no call to SQS.</summary>
internal sealed class AloneRow : IRow
{
    // Enough to open every connection and fill every pool.
    private const int WarmUps = 20;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var count = bench.Scaled(100);
        var lines = await Bench.OnceAsync(new Contender("TransferWorker", Role.Ours, () => MeasureAsync(bench, count)));
        yield return new Table(
            "A message that arrives alone",
            $"Archiving 1 KB, with each message sent once the one before it is deleted. {Backends.RealServers.Description} "
            + $"Start-up is taken out: this is the difference between a process that handles {WarmUps} messages and one that handles {count:N0} more.",
            [AllocatedEach],
            lines)
        {
            Targets = [Target.AtMost("allocation a message", lines[0][AllocatedEach], 14_000, Unit.Bytes)],
        };
    }

    private static async Task<Sample> MeasureAsync(Bench bench, int count)
    {
        var few = await ArchiveOneByOneAsync(bench, WarmUps);
        var many = await ArchiveOneByOneAsync(bench, WarmUps + count);
        return new Sample { [Allocated] = many[Allocated] - few[Allocated] }.Each(count);
    }

    private static async Task<Sample> ArchiveOneByOneAsync(Bench bench, int count)
    {
        var job = Job.Archive(count);
        await using var backend = await RealBackend.StartAsync(bench.Sqs, job with { Messages = [] });
        using var folder = new TempFolder();
        await using var process = (OurWorker.Native with { PollWait = null }).Start(job, backend, folder, port: 0);
        foreach (var body in job.Messages)
        {
            await backend.SendAsync(body);
            await OurWorker.WaitForMessagesLeftAsync(process, backend, 0);
        }

        var sample = await OurWorker.StopAsync(process);
        await backend.CheckAsync();
        return sample;
    }
}
