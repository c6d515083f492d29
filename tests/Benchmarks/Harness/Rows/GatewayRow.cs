using System.Diagnostics;
using System.Net.Http.Json;
using Benchmarks.Contenders.Workers;
using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class GatewayRow : IRow
{
    private const int Clients = 20;

    private static readonly Metric Uploads = new("Of it uploads", Unit.Seconds);
    private static readonly Metric Growth = new("Large object heap growth", Unit.Bytes);

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var size = bench.ScaledSize(123_000_000);
        var job = Job.Files(Clients, size);
        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => bench.RunAsync(job, backend => RunOursAsync(backend, size, asForm: true))),
            new("TransferWorker, by PUT", Role.Ours, () => bench.RunAsync(job, backend => RunOursAsync(backend, size, asForm: false))),
            new("IFormFile and AWSSDK.S3", Role.Peer, () => bench.RunAsync(job, backend => RunConventionalAsync(backend, size))));
        var ours = lines[0];
        yield return new Table(
            $"{Clients} × {Format(size, Unit.Bytes)} up and down through the gateway",
            $"{Clients} uploads at once over plain HTTP, then {Clients} downloads at once, each compared with its source; after one round trip to warm up. "
            + "Both are native, with the same runtime settings. "
            + "The conventional endpoint spools each upload to a temporary file, which its peak memory leaves out, and unlike ours computes no SHA-256.",
            [Wall, Uploads, Cpu, AllocatedEach, Collections, Growth, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("allocation a round trip by form", ours[AllocatedEach], 1_000_000, Unit.Bytes),
                Target.AtMost("allocation a round trip by PUT", lines[1][AllocatedEach], 1_000_000, Unit.Bytes),
                Target.AtMost("peak memory", ours[Peak], (64 + 64) << 20, Unit.Memory),
                Target.AtMost("growth of the large object heap", ours[Growth], 0, Unit.Bytes),
                Target.AtMost("time against the conventional endpoint", Table.Ratio(ours, lines, Wall), 1, Unit.Times),
            ],
        };
    }

    private static async Task<Sample> RunOursAsync(IBackend backend, long size, bool asForm)
    {
        using var folder = new TempFolder();
        var config = folder.Write("config.yaml", $$"""
            Routes:
              bench: { Action: transfer, Destination: "s3://{{Order.Bucket}}", Key: "{$name}" }
            Gateway:
              Urls: http://127.0.0.1:0
              Clients:
                bench: { Token: {{ConventionalGateway.Token}}, Access: write, Routes: [bench] }
            """);
        await using var process = new MeasuredProcess(
            Executable.Native, ["run", "--config", config, "--urls", "http://127.0.0.1:0"], new Dictionary<string, string?> { ["AWS_ENDPOINT_URL_S3"] = backend.S3Url });
        using var http = CreateClient(await process.Child.GatewayUrlAsync());
        await WarmUpAsync(http, size);

        var largeObjects = await LargeObjectHeapAsync();
        var sample = await MeasureAsync(process, http, size, asForm, ReadHeapAsync);
        sample[Growth] = await LargeObjectHeapAsync() - largeObjects;
        sample[Peak] = (await process.StopAsync())[Peak];
        return sample;

        async Task<HeapReport> ReadHeapAsync()
        {
            var scrape = await Scrape.TakeAsync(process);
            return new((long)scrape.Allocated, (int)scrape.Collections, (int)scrape.FullCollections, LargeObjectHeap: 0);
        }

        async Task<double> LargeObjectHeapAsync() => (await Scrape.TakeAfterCollectionAsync(process)).LargeObjectHeap;
    }

    private static async Task<Sample> RunConventionalAsync(IBackend backend, long size)
    {
        await using var process = Peers.StartNative("conventional-gateway", new Order { S3Url = backend.S3Url });
        using var http = CreateClient(await process.WaitForLineAsync(ConventionalGateway.UrlPrefix));
        await WarmUpAsync(http, size);
        await ReadHeapAsync();

        var sample = await MeasureAsync(process, http, size, asForm: true, ReadHeapAsync);
        sample[Peak] = (await process.StopAsync())[Peak];
        return sample;

        Task<HeapReport> ReadHeapAsync() => http.GetFromJsonAsync<HeapReport>("/heap");
    }

    private static async Task<Sample> MeasureAsync(MeasuredProcess process, HttpClient http, long size, bool asForm, Func<Task<HeapReport>> readHeap)
    {
        var (before, cpuBefore, clock) = (await readHeap(), process.CpuSecondsSoFar, Stopwatch.StartNew());
        await Task.WhenAll(Enumerable.Range(0, Clients).Select(seed => UploadAsync(http, seed, size, asForm)));
        var uploads = clock.Elapsed.TotalSeconds;
        await Task.WhenAll(Enumerable.Range(0, Clients).Select(seed => DownloadAsync(http, seed, size)));

        var (wall, cpu, after) = (clock.Elapsed.TotalSeconds, process.CpuSecondsSoFar - cpuBefore, await readHeap());
        return new Sample { [Wall] = wall, [Uploads] = uploads, [Cpu] = cpu, [Allocated] = after.Allocated - before.Allocated, [Collections] = after.Collections - before.Collections };
    }

    private static HttpClient CreateClient(string url)
    {
        var http = GatewayClient.Create(url, ConventionalGateway.Token);
        http.Timeout = TimeSpan.FromMinutes(30);
        return http;
    }

    // With other bytes than the measured upload of that name, which could otherwise pass without storing anything.
    private static async Task WarmUpAsync(HttpClient http, long size)
    {
        await UploadAsync(http, seed: 0, size - 1, asForm: true);
        await DownloadAsync(http, seed: 0, size - 1);
    }

    private static async Task UploadAsync(HttpClient http, int seed, long size, bool asForm)
    {
        var file = new NoiseContent(seed, size) { Headers = { ContentType = new("application/octet-stream") } };
        using var form = new MultipartFormDataContent { { file, "file", Noise.Name(seed) } };
        await (asForm ? http.PostAsync("/files/bench", form) : http.PutAsync($"/files/bench/{Noise.Name(seed)}", file)).GivesAsync(201);
    }

    private static async Task DownloadAsync(HttpClient http, int seed, long size)
    {
        await using var body = await http.GetStreamAsync($"/files/bench/{Noise.Name(seed)}");
        await Noise.CheckAsync(body, seed, size, new byte[64 << 10]);
    }
}
