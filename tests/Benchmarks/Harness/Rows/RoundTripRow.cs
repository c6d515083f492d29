using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class RoundTripRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        using var folder = new TempFolder();
        var order = new Order { Source = folder["source"], Size = bench.Scaled(123_000_000), WarmUps = 2, Count = 2, CompilesOnce = true };
        Noise.WriteFile(order.Source, 0, order.Size);
        var nothing = new Job(0);
        var lines = await bench.CompareAsync(
            new("Storage.Core", Role.Ours, () => bench.RepeatAsync("roundtrip-core", order, nothing)),
            new("AWSSDK.S3", Role.Peer, () => bench.RepeatAsync("roundtrip-sdk", order, nothing)),
            new("Minio", Role.Peer, () => bench.RepeatAsync("roundtrip-minio", order, nothing)));
        yield return new Table(
            $"{Format(order.Size, Unit.Bytes)} upload, download and delete",
            $"From a file, {order.Count} times after {order.WarmUps} to warm up; all on the JIT, without tiers. Each download is one stream, compared with the source as it arrives. "
            + "Storage.Core and the SDK's TransferUtility send 8 MiB parts, four at once; Minio has no such settings.",
            [WallEach, CpuEach, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("allocation", lines[0][AllocatedEach], 400_000, Unit.Bytes),
                Target.AtMost("collections", lines[0][Collections], 0, Unit.Count),
                Target.AtMost("time against the faster peer", Table.Ratio(lines[0], lines, Wall), 1, Unit.Times),
            ],
        };
    }
}
