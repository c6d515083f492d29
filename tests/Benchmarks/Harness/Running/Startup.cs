namespace Benchmarks.Running;

/// <summary>Measures workers that start on an empty queue.</summary>
internal sealed class Startup(RealBackend backend) : IAsyncDisposable
{
    public static readonly TimeSpan IdleTime = TimeSpan.FromSeconds(2);
    public static readonly Metric Ready = new("Until ready", Unit.Seconds);
    public static readonly Metric Idle = new("Idle memory", Unit.Memory);
    public static readonly Metric Size = new("Executable", Unit.Memory);

    private readonly HttpClient _http = new();

    public static async Task<Startup> PrepareAsync(Bench bench)
    {
        var startup = new Startup(await RealBackend.StartAsync(bench.Sqs, new Job(0)));

        // The first refused connection is slow, and that time is the harness's.
        await startup.IsReadyAsync(TestEnvironment.DeadUrl);
        return startup;
    }

    /// <summary>The time until it is ready, and its memory after <paramref name="idleTime"/> more.</summary>
    public async Task<Sample> MeasureAsync(OurWorker worker, TimeSpan idleTime)
    {
        using var folder = new TempFolder();
        var port = TestEnvironment.FreePort();
        await using var process = worker.Start(Job.Archive(0), backend, folder, port);
        await process.WaitUntilAsync(() => IsReadyAsync($"http://127.0.0.1:{port}"), TimeSpan.FromMilliseconds(1));
        var ready = process.Seconds;
        await Task.Delay(idleTime);
        return new Sample { [Ready] = ready, [Idle] = process.Memory, [Size] = new FileInfo(worker.Program).Length };
    }

    public async ValueTask DisposeAsync()
    {
        _http.Dispose();
        await backend.DisposeAsync();
    }

    private async Task<bool> IsReadyAsync(string url)
    {
        try
        {
            using var response = await _http.GetAsync($"{url}/readyz");
            return response.IsSuccessStatusCode;
        }
        catch (HttpRequestException)
        {
            return false;
        }
    }
}
