using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class GcRow : IRow
{
    private const long MiB = 1 << 20;
    private const long ContainerLimit = 128 * MiB;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var job = bench.Origin.Transfer(bench.Scaled(5_000), 200_000);
        var lines = await Bench.OnceAsync(Budget("1 MiB", MiB), Budget("As shipped", null), Budget("16 MiB", 16 * MiB), Budget("No cap", 1L << 40));
        var counts = Array.ConvertAll(lines, line => line[Collections]);
        yield return new Table(
            "The gen 0 budget in a container of 128 MiB",
            $"The native worker on {job.Count:N0} × 200 KB, with values of DOTNET_GCGen0MaxBudget. DOTNET_GCTotalPhysicalMemory tells the runtime the limit; nothing enforces it.",
            [Wall, Cpu, Collections, Pauses, Peak, MemoryLimit],
            lines)
        {
            Targets =
            [
                new("each value has an effect: more collections below ours, fewer above", string.Join(", ", counts), counts[0] > counts[1] && counts[1] > counts[2..].Max()),
                Target.AtMost("the limit has an effect: the memory seen", lines.Max(line => line[MemoryLimit]), ContainerLimit, Unit.Memory),
            ],
        };

        Contender Budget(string name, long? bytes)
        {
            var worker = OurWorker.Native with { Variables = new() { ["DOTNET_GCTotalPhysicalMemory"] = $"{ContainerLimit:X}", ["DOTNET_GCGen0MaxBudget"] = bytes is null ? null : $"{bytes:X}" } };
            return new(name, bytes is null ? Role.Peer : Role.Ours, () => worker.RunAsync(bench, job));
        }
    }
}
