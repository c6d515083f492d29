using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class TransferRow : IRow
{
    private const int Size = 200_000;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var job = bench.Origin.Transfer(bench.Scaled(5_000), Size);
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => OurWorker.Native.RunAsync(bench, job)),
            new("TransferWorker on the JIT", Role.Ours, () => OurWorker.Jit.RunAsync(bench, job)),
            new("Conventional worker", Role.Peer, () => bench.RunAsync(job, backend => Peers.DrainAsync("conventional-transfer", backend))));
        var ours = lines[0];
        yield return new Table(
            $"Transfer {job.Count:N0} × 200 KB from HTTP",
            "32 at once from a plain HTTP server, from the start of the process until the queue is empty. The conventional worker runs on the JIT, and reads each file "
            + "into one array. The large object heap is its size after the last collection; only gen 2 frees it, so without one that is all that was ever put there.",
            [Wall, Rate, Cpu, AllocatedEach, Collections, FullCollections, LargeObjectHeap, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("allocation a message", ours[AllocatedEach], 28_000, Unit.Bytes),
                new(
                    "no message on the large object heap, which is never collected and holds less than one file",
                    $"{Format(ours[LargeObjectHeap], Unit.Bytes)} after {ours[FullCollections]} collections of gen 2",
                    ours[Collections] > 0 && ours[FullCollections] == 0 && ours[LargeObjectHeap] < Size),
                Target.AtMost("CPU against the conventional worker", Table.Ratio(ours, lines, Cpu), 0.5, Unit.Times),
                Target.AtLeast("throughput against it", Table.Ratio(ours, lines, Rate), 1, Unit.Times),
            ],
        };
    }
}
