using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class ArchiveRow(Backends backends) : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var job = Job.Archive(bench.Scaled(20_000));
        var lines = await bench.CompareAsync(
            Ours("TransferWorker", OurWorker.Native),
            Peer("Conventional worker", Role.Peer, "conventional-archive", job),
            Peer("Floor: SDK receive and delete", Role.Reference, "floor", job with { Objects = [] }));
        yield return new Table(
            $"Archive {job.Count:N0} messages of 1 KB{backends.TitleSuffix}",
            $"32 at once, from the start of the process until the queue is empty. {backends.Description} All are native, with the same runtime settings.",
            [Wall, Rate, Cpu, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = backends.IsCharted,
            Targets =
            [
                Target.AtMost("allocation a message", lines[0][AllocatedEach], 4_500, Unit.Bytes),
                Target.AtMost("CPU against the conventional worker", Table.Ratio(lines[0], lines, Cpu), 0.45, Unit.Times),
            ],
        };

        Contender Ours(string name, OurWorker worker) =>
            new(name, Role.Ours, () => backends.RunAsync(bench, job, backend => worker.DrainAsync(job, backend)));

        Contender Peer(string name, Role role, string contender, Job work) =>
            new(name, role, () => backends.RunAsync(bench, work, backend => Peers.DrainAsync(contender, backend)));
    }
}
