using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class ConnectsRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        await using var server = new SambaServer();
        await server.StartAsync();
        var count = bench.Scaled(10_000);
        var lines = await Bench.OnceAsync(
            new("A login for each message", Role.Ours, () => ListAsync(bench, server, count, reconnects: true)),
            new("One login for all", Role.Reference, () => ListAsync(bench, server, count, reconnects: false)));
        yield return new Table(
            $"{count:N0} SMB connects",
            "One worker, and messages that name an empty folder. The difference between the lines is what it costs to connect, log in and open the share.",
            [Wall, Cpu, CpuEach, AllocatedEach, Collections, Peak],
            lines);
    }

    private static async Task<Sample> ListAsync(Bench bench, SambaServer server, int count, bool reconnects)
    {
        using var relay = new SmbRelay(server.ListeningPort, reconnects);
        var url = $"{server.UrlOfFiles(relay.Port)}/";
        var sample = await (OurWorker.Native with { Workers = 1 }).RunAsync(bench, new Job(count)
        {
            Messages = Enumerable.Repeat(Bodies.Url(url), count),
            Route = "Action: transfer, Key: '{$relative}'",
            Sources = $"share: {{ Prefix: '{url}', {server.Login} }}",
        });
        return relay.Connections == (reconnects ? count : 1) ? sample : throw new InvalidDataException($"{count} messages made {relay.Connections} connections.");
    }
}
