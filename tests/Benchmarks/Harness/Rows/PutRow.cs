using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class PutRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var order = new Order { Size = 200_000, WarmUps = 600, Count = bench.Scaled(1000) };
        var stored = Job.Files(order.WarmUps + order.Count, order.Size);
        var lines = await bench.CompareAsync(
            new("Storage.Core", Role.Ours, () => bench.RepeatAsync("put-core", order, stored)),
            new("AWSSDK.S3", Role.Peer, () => bench.RepeatAsync("put-sdk", order, stored)),
            new("Minio", Role.Peer, () => bench.RepeatAsync("put-minio", order, stored)));
        yield return new Table(
            "One 200 KB PUT",
            $"{order.Count:N0} from memory, one at a time, after {order.WarmUps} to warm up; all on the JIT. The SDK has payload signing off, so that it sends a CRC32 as we do.",
            [WallEach, CpuEach, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("allocation", lines[0][AllocatedEach], 5_000, Unit.Bytes),
                Target.AtMost("CPU against the SDK", lines[0][Cpu] / lines[1][Cpu], 0.7, Unit.Times),
            ],
        };
    }
}
