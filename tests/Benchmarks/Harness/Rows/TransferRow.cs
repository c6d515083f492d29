using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class TransferRow(Backends backends) : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var job = bench.Origin.Transfer(bench.Scaled(5_000), 200_000);
        var worker = OurWorker.Native with { WatchesLargeObjects = true };
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => backends.RunAsync(bench, job, backend => worker.DrainAsync(job, backend))),
            new("Conventional worker", Role.Peer, () => backends.RunAsync(bench, job, backend => Peers.DrainAsync("conventional-transfer", backend))));
        var ours = lines[0];
        yield return new Table(
            $"Transfer {job.Count:N0} × 200 KB from HTTP{backends.TitleSuffix}",
            $"32 at once from a plain HTTP server, from the start of the process until the queue is empty. {backends.Description} "
            + "Both are native, with the same runtime settings. The conventional worker reads each file into one array. "
            + "The large object heap is its size after the last collection, pooled buffers included. Its growth is over the second half of the queue, "
            + "and is known only if that half had a collection and none of gen 2.",
            [Wall, Rate, Cpu, AllocatedEach, Collections, FullCollections, LargeObjectHeap, LargeObjectGrowth, Peak],
            lines)
        {
            IsCharted = backends.IsCharted,
            Targets =
            [
                Target.AtMost("allocation a message", ours[AllocatedEach], 6_500, Unit.Bytes),
                Target.AtMost("none on the large object heap (one object in 1,000 messages would be 85 B): growth a message", ours[LargeObjectGrowth], 84, Unit.Bytes),
                Target.AtMost("CPU against the conventional worker", Table.Ratio(ours, lines, Cpu), 0.65, Unit.Times),
                Target.AtLeast("throughput against it", Table.Ratio(ours, lines, Rate), 1, Unit.Times),
            ],
        };
    }
}
