using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

/// <summary>Message bodies that would land on the large object heap as strings.</summary>
internal sealed class BodiesRow : IRow
{
    private const int MiB = 1 << 20;
    private const int SmallBudget = 16 * MiB;
    private const int DefaultBudget = 64 * MiB;
    private const int MaxPeakOverBudget = 48 * MiB;

    private static readonly Metric Growth = new("Large object heap growth", Unit.Bytes);
    private static readonly Case[] Cases = [new(1, SmallBudget), new(32, SmallBudget), new(32, DefaultBudget)];

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var count = bench.Scaled(320);
        yield return await CompareAsync(bench, "250 KB", 250_000, count);
        yield return await CompareAsync(bench, "1 MiB", MiB, count);
    }

    private static async Task<Table> CompareAsync(Bench bench, string sizeName, int size, int count)
    {
        var contenders = Array.ConvertAll(Cases, each => new Contender(each.Name, Role.Ours, () => MeasureAsync(each, size, count)));
        var lines = await bench.CompareAsync(contenders);
        return new Table(
            $"Archive {count:N0} messages of {sizeName}",
            $"32 at once, after as many messages to warm up, which only the peak memory covers. {StandIn.Description} "
            + "The large object heap's growth is known only if there was no collection of gen 2.",
            [WallEach, CpuEach, AllocatedEach, FullCollections, Growth, Peak],
            lines)
        {
            Targets = [.. lines.Zip(Cases, TargetsOf).SelectMany(targets => targets)],
        };
    }

    private static Target[] TargetsOf(Line line, Case setting) =>
    [
        Target.AtMost($"{line.Name}: allocation a message", line[AllocatedEach], 16_000, Unit.Bytes),
        Target.AtMost($"{line.Name}: growth of the large object heap", line[Growth], 0, Unit.Bytes),
        Target.AtMost($"{line.Name}: peak memory", line[Peak], setting.Budget + MaxPeakOverBudget, Unit.Memory),
    ];

    private static async Task<Sample> MeasureAsync(Case setting, int size, int count)
    {
        var job = Job.Archive(2 * count, size);
        await using var standIn = new StandIn(job, setting.Routes);
        using var folder = new TempFolder();
        var worker = OurWorker.Native with { Settings = $"MemoryBudget: {setting.Budget}" };
        await using var process = worker.Start(job, standIn, folder, port: 0);
        standIn.Send(count);
        await OurWorker.WaitForMessagesLeftAsync(process, standIn, 0);

        var warm = await Scrape.TakeAfterCollectionAsync(process);
        var before = await Scrape.TakeAsync(process);
        var allocatedByScrape = before.Allocated - warm.Allocated;
        var startedAt = process.Seconds;
        var cpuBefore = process.CpuSecondsSoFar;
        standIn.Send(count);
        await OurWorker.WaitForMessagesLeftAsync(process, standIn, 0);

        var sample = new Sample { [Wall] = process.Seconds - startedAt, [Cpu] = process.CpuSecondsSoFar - cpuBefore };
        var after = await Scrape.TakeAsync(process);
        sample[Allocated] = after.Allocated - before.Allocated - allocatedByScrape;
        sample[FullCollections] = after.FullCollections - before.FullCollections;
        sample[Growth] = (await Scrape.TakeAfterCollectionAsync(process)).LargeObjectGrowthSince(before);
        sample[Peak] = (await OurWorker.StopAsync(process))[Peak];
        standIn.Check();
        return sample.Each(count);
    }

    private sealed record Case(int Routes, int Budget)
    {
        public string Name => $"{(Routes == 1 ? "1 route" : $"{Routes} routes")}, a budget of {Format(Budget, Unit.Memory)}";
    }
}
