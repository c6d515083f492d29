using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class LatencyRow : IRow
{
    private const int MessagesPerWorker = 200;

    private static readonly TimeSpan Delay = TimeSpan.FromMilliseconds(30);
    private static readonly Metric Limit = new("Workers ÷ that latency", Unit.Count);
    private static readonly Metric OfLimit = new("Share of it", Unit.Percent);
    private static readonly Metric OfNominalLimit = new("Share of workers ÷ 30 ms", Unit.Percent);

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var lines = await bench.CompareAsync(new("32 workers", Role.Ours, () => MeasureAsync(bench, 32)), new("256 workers", Role.Ours, () => MeasureAsync(bench, 256)));
        yield return new Table(
            "Archive with 30 ms added to every S3 and SQS reply",
            "MinIO and the emulator cannot reach these rates on a small machine, so S3 and SQS are a minimal stand-in over plain HTTP, which checks every object's size and MD5. "
            + "The latency is the mean time for which it really held a PUT. The rate is that of deletes, from 20% to 90% of the queue.",
            [StandIn.SteadyRate, StandIn.Latency, Limit, OfLimit, OfNominalLimit, CpuEach, StandIn.OwnCpu, Peak],
            lines)
        {
            Targets = [.. lines.Select(line => Target.AtLeast($"share of the limit with {line.Name}", line[OfLimit], 0.9, Unit.Percent))],
        };
    }

    private static async Task<Sample> MeasureAsync(Bench bench, int workers)
    {
        var sample = await StandIn.RunAsync(OurWorker.Native with { Workers = workers }, Job.Archive(workers * bench.Scaled(MessagesPerWorker)), Delay);
        sample[Limit] = workers / sample[StandIn.Latency];
        sample[OfLimit] = sample[StandIn.SteadyRate] / sample[Limit];
        sample[OfNominalLimit] = sample[StandIn.SteadyRate] / (workers / Delay.TotalSeconds);
        return sample;
    }
}
