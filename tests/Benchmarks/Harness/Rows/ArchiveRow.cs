using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class ArchiveRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var job = Job.Archive(bench.Scaled(20_000));
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => OurWorker.Native.RunAsync(bench, job)),
            new("TransferWorker on the JIT", Role.Ours, () => OurWorker.Jit.RunAsync(bench, job)),
            new("Conventional worker", Role.Peer, () => bench.RunAsync(job, backend => Peers.DrainAsync("conventional-archive", backend))),
            new("Floor: receive and delete", Role.Reference, () => bench.RunAsync(job with { Objects = [] }, backend => Peers.DrainAsync("floor", backend))));
        var (ours, floor) = (lines[0], lines[3]);
        yield return new Table(
            $"Archive {job.Count:N0} messages of 1 KB",
            "32 at once, from the start of the process until the queue is empty. The conventional worker and the floor run on the JIT, with the workstation collector.",
            [Wall, Rate, Cpu, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("allocation a message", ours[AllocatedEach], 20_000, Unit.Bytes),
                Target.AtMost("allocation above the floor", ours[AllocatedEach] - floor[AllocatedEach], 6_000, Unit.Bytes),
                Target.AtMost("CPU against the conventional worker", Table.Ratio(ours, lines, Cpu), 0.5, Unit.Times),
            ],
        };
    }
}
