namespace Benchmarks.Rows;

internal sealed class StartRow : IRow
{
    private static readonly TimeSpan IdleTime = TimeSpan.FromSeconds(2);
    private static readonly Metric Ready = new("Until ready", Unit.Seconds);
    private static readonly Metric Idle = new("Idle memory", Unit.Memory);
    private static readonly Metric Size = new("Executable", Unit.Memory);

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        using var http = new HttpClient();

        // The first refused connection is slow, and that time is the harness's.
        await IsReadyAsync(http, TestEnvironment.DeadUrl);
        await using var backend = await RealBackend.StartAsync(bench.Sqs, new Job(0));
        yield return new Table(
            "Start and idle",
            $"From spawning the native executable to the first 200 from /readyz, and its resident memory after {IdleTime.TotalSeconds} s of polling an empty queue.",
            [Ready, Idle, Size],
            await bench.CompareAsync(new Contender("TransferWorker", Role.Ours, () => MeasureAsync(http, backend))));
    }

    private static async Task<Sample> MeasureAsync(HttpClient http, IBackend backend)
    {
        using var folder = new TempFolder();
        var port = TestEnvironment.FreePort();
        await using var process = OurWorker.Native.Start(Job.Archive(0), backend, folder, port);
        await process.WaitUntilAsync(() => IsReadyAsync(http, $"http://127.0.0.1:{port}"), TimeSpan.FromMilliseconds(1));
        var ready = process.Seconds;
        await Task.Delay(IdleTime);
        return new Sample { [Ready] = ready, [Idle] = process.Memory, [Size] = new FileInfo(Executable.Native).Length };
    }

    private static async Task<bool> IsReadyAsync(HttpClient http, string url)
    {
        try
        {
            using var response = await http.GetAsync($"{url}/readyz");
            return response.IsSuccessStatusCode;
        }
        catch (HttpRequestException)
        {
            return false;
        }
    }
}
