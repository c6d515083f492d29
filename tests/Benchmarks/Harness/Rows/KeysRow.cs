using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class KeysRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        yield return await CompareAsync(
            bench, "A key from parsed fields", "Three tokens, a date and an id. The peer is one interpolated string, with a generated regular expression for the tokens.",
            "fields", "Plain strings", new Order { WarmUps = 1_000_000, Count = bench.Scaled(2_000_000) });

        var json = new Order { WarmUps = 200_000, Count = bench.Scaled(200_000) };
        yield return await CompareAsync(
            bench, "A key from the JSON body", "The same key from 1 KB of UTF-8 that begins with the five fields. The serializer is source-generated, and binds only those.",
            "json", "JsonSerializer and strings", json);

        var worstCase = await CompareAsync(
            bench, "A key from the end of the JSON body", "The template's worst case: it cannot stop reading early.",
            "json", "JsonSerializer and strings", json with { KeyFieldsLast = true });
        yield return worstCase with { Targets = [] };
    }

    private static async Task<Table> CompareAsync(Bench bench, string title, string caption, string input, string peer, Order order)
    {
        var lines = await bench.CompareAsync(
            new("KeyTemplate", Role.Ours, () => Peers.RepeatAsync($"{input}-template", order)),
            new(peer, Role.Peer, () => Peers.RepeatAsync($"{input}-strings", order)));
        return new Table(title, caption, [WallEach, CpuEach, AllocatedEach, Collections], lines)
        {
            Targets =
            [
                Target.AtMost("allocation", lines[0][AllocatedEach], 0, Unit.Bytes),
                Target.AtLeast("speed against the peer", lines[1][WallEach] / lines[0][WallEach], 3, Unit.Times),
            ],
        };
    }
}
