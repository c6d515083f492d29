using System.Diagnostics;

namespace TransferWorker.Tests.Hosting;

/// <summary>The executable, with its standard output on a pipe that nobody reads.</summary>
public sealed class BlockedLogTests : Rig, IAsyncDisposable
{
    private const string Dropped = "transfer_log_dropped_total";

    private readonly List<string> _lines = [];
    private readonly HttpClient _http = new();
    private readonly Process _worker;
    private readonly OperationsPort _port;

    public BlockedLogTests()
    {
        ConfigureRoute(
            "Action: archive, Destination: ./store, Key: '{id}'",
            $"LogLevel: debug\nGateway: {{ Urls: 'http://127.0.0.1:0', Clients: {{ c: {{ Token: {GatewayClient.Token}, Routes: r }} }} }}");
        var start = new ProcessStartInfo(Executable.Built) { RedirectStandardOutput = true };
        foreach (var (name, value) in Variables)
        {
            start.Environment[name] = value;
        }

        _worker = Process.Start(start)!;
        _port = new OperationsPort(() => _lines);
    }

    [Fact]
    public async Task Work_goes_on_and_SIGTERM_still_ends_the_process()
    {
        await FloodUntilLinesAreDroppedAsync();

        await RunAsync("send --route r", input: """{"id":"a"} {"id":"b"}""");
        await Eventually.True(() => File.Exists(Folder["store/a"]) && File.Exists(Folder["store/b"]));
        Assert.Equal(200, await _port.StatusAsync("/readyz"));
        await TerminateAsync();

        await Eventually.True(() => _worker.HasExited);
        Assert.Equal(0, _worker.ExitCode);
        Assert.Empty(Directory.GetFiles(Folder["queue"], "*.msg"));
    }

    [Fact]
    public async Task Once_it_is_read_again_the_log_accounts_for_every_line()
    {
        var requests = await FloodUntilLinesAreDroppedAsync();
        var dropped = OperationsPort.Value(await _port.ScrapeAsync(), Dropped);

        await ReadUntilAsync("GatewayRefused", count: requests - (int)dropped);
        await TerminateAsync();
        await ReadUntilAsync("Summary");

        Assert.Equal(dropped, Assert.Single(LogLines.Events(_lines, "LogLinesDropped")).GetProperty("count").GetDouble());
        Assert.Equal(requests - dropped, LogLines.Events(_lines, "GatewayRefused").Count());
    }

    ValueTask IAsyncDisposable.DisposeAsync()
    {
        _worker.Kill();
        _worker.Dispose();
        _http.Dispose();
        return DisposeAsync();
    }

    /// <summary>Each request without a token logs a line. Returns how many were made.</summary>
    private async Task<int> FloodUntilLinesAreDroppedAsync()
    {
        await ReadUntilAsync("Started");
        var gateway = LogLines.Events(_lines, "GatewayStarted").Single().GetProperty("url").GetString();
        var requests = 0;
        while (OperationsPort.Value(await _port.ScrapeAsync(), Dropped) == 0)
        {
            Assert.InRange(requests, 0, 20_000);
            await Parallel.ForAsync(0, 1000, async (_, token) => (await _http.GetAsync($"{gateway}/files/r", token)).Dispose());
            requests += 1000;
        }

        return requests;
    }

    private async Task ReadUntilAsync(string name, int count = 1)
    {
        while (count > 0)
        {
            var line = await _worker.StandardOutput.ReadLineAsync();
            Assert.NotNull(line);
            _lines.Add(line);
            count -= LogLines.Events([line], name).Count();
        }
    }

    private Task<string> TerminateAsync() => ChildProcess.RunAsync("sh", ["-c", $"kill -TERM {_worker.Id}"]);
}
