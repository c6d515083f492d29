using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class GrowthRow : IRow
{
    private const int Factor = 10;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var (size, count) = (bench.ScaledSize(1L << 30), bench.Scaled(20_000));
        yield return Compare(
            "A file ten times the size",
            "One file from a plain HTTP server, which generates it.",
            await Bench.OnceAsync(File(size, Role.Peer), File(Factor * size, Role.Ours)));
        yield return Compare(
            "Ten times the messages",
            "Archiving 1 KB each, against the stand-in S3 and SQS over plain HTTP with no delay, so that the time is mostly the worker's own.",
            await Bench.OnceAsync(Messages(count, Role.Peer), Messages(Factor * count, Role.Ours)));

        Contender File(long bytes, Role role) => new(Format(bytes, Unit.Memory), role, () => OurWorker.Native.RunAsync(bench, bench.Origin.Transfer(1, bytes)));

        static Contender Messages(int count, Role role) => new($"{count:N0} messages", role, () => StandIn.RunAsync(OurWorker.Native, Job.Archive(count), TimeSpan.Zero));
    }

    private static Table Compare(string title, string caption, Line[] lines) => new(title, caption, [Wall, Cpu, Allocated, Collections, Peak], lines)
    {
        Targets =
        [
            Target.AtMost("the same peak memory, within a tenth: ratio", Table.Ratio(lines[1], lines, Peak), 1.1, Unit.Times),
            Target.AtMost("linear time, within a fifth: ratio", Table.Ratio(lines[1], lines, Wall), 1.2 * Factor, Unit.Times),
        ],
    };
}
