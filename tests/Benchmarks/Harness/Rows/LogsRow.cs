using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class LogsRow : IRow
{
    private const int Rows = 10_000;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        yield return await ParseAsync(bench, isGzipped: false);
        yield return await ParseAsync(bench, isGzipped: true);

        var order = new Order { WarmUps = 6_000, Count = bench.Scaled(10_000) };
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => Peers.RepeatAsync("reply-ours", order)), new("JsonDocument", Role.Peer, () => Peers.RepeatAsync("reply-document", order)));
        yield return new Table("Checking a successful bulk reply", "Of 1,000 items, with the flag first.", [WallEach, AllocatedEach], lines)
        {
            Targets = [Target.AtMost("allocation", lines[0][AllocatedEach], 0, Unit.Bytes)],
        };
    }

    private static async Task<Table> ParseAsync(Bench bench, bool isGzipped)
    {
        using var folder = new TempFolder();
        var order = new Order { Source = folder.Root, WarmUps = 24, Count = bench.Scaled(75) };
        for (var seed = 0; seed < order.Count; seed++)
        {
            AccessLogs.Write(folder.Root, seed, Rows, isGzipped);
        }

        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => Peers.RepeatAsync("logs-ours", order)),
            new("Sep", Role.Peer, () => Peers.RepeatAsync("logs-sep", order)),
            new("CsvHelper", Role.Peer, () => Peers.RepeatAsync("logs-csvhelper", order)));
        return new Table(
            $"Parse {order.Count} {(isGzipped ? "gzipped" : "plain")} logs of {Rows:N0} rows",
            "Three of 33 columns, into the same JSON documents, on one thread and the JIT. CsvHelper makes a record for each row, and Sep uses spans. "
            + "Only TransferWorker also checks each row's date and hashes its id.",
            [Wall, Cpu, Allocated, Collections, Peak],
            lines)
        {
            Targets =
            [
                Target.AtLeast("speed against CsvHelper", lines[2][Wall] / lines[0][Wall], 10, Unit.Times),
                Target.AtLeast("speed against Sep", lines[1][Wall] / lines[0][Wall], 1, Unit.Times),
                Target.AtMost("allocation in all", lines[0][Allocated], 2_000_000, Unit.Bytes),
            ],
        };
    }
}
