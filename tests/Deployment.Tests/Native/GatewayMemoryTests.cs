using System.Net;

namespace Deployment.Tests.Native;

/// <summary>Nearly all the connections that the gateway admits, while the queue's transfers keep the pool full.</summary>
public sealed class GatewayMemoryTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private const int Clients = 250;
    private const int Transfers = 32;
    private const int FileLength = 16_000_000;
    private const long Sending = MemoryPromise.ListingsAndJobs + MemoryPromise.LargeLetters;

    private static readonly TimeSpan Pause = TimeSpan.FromMilliseconds(250);
    private static readonly byte[] Piece = new byte[16 * 1024];

    [Theory]
    [InlineData("http", "download")]
    [InlineData("https", "download")]
    [InlineData("http", "download from a folder")]
    [InlineData("https", "download from a folder")]
    [InlineData("http", "put")]
    [InlineData("https", "put")]
    [InlineData("https", "form")]
    public async Task Slow_clients_beside_a_full_pool_stay_within_the_promise(string scheme, string operation)
    {
        await Bucket.PutAsync("large.bin", Payload.Bytes(seed: 1, FileLength));
        Folder.Write("store/large.bin", Payload.Bytes(seed: 1, FileLength));
        var worker = StartGateway(scheme);
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        await FillPoolAsync();
        using var stop = new CancellationTokenSource();
        var clients = Enumerable.Range(0, Clients).Select(number => RunSlowlyAsync(http, operation, number, stop.Token)).ToList();
        await Eventually.True(async () => await CountRequestsAsync(worker) == Clients);

        await FillPoolAsync();

        AssertPeak(worker, $"{operation} over {scheme}", MemoryPromise.Connections(scheme));
        Assert.Equal(Clients, await CountRequestsAsync(worker));
        await stop.CancelAsync();
        await Task.WhenAll(clients).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
    }

    [Fact]
    public async Task Full_listings_at_once_stay_within_the_promise()
    {
        await StoreFullPageAsync();
        var worker = StartGateway("https");
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        await FillPoolAsync();

        await ListAsync(http, Clients);

        AssertPeak(worker, "listings", MemoryPromise.Connections("https"));
    }

    [Fact]
    public async Task Large_jobs_at_once_stay_within_the_promise()
    {
        var worker = StartGateway("https");
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        await FillPoolAsync();

        await SendLargeJobsAsync(http, Clients);

        AssertPeak(worker, "jobs", MemoryPromise.Connections("https") + Sending);
    }

    [Theory]
    [InlineData("http")]
    [InlineData("https")]
    public async Task Downloads_listings_and_jobs_together_stay_within_the_promise(string scheme)
    {
        const int Listings = 16;
        const int Jobs = 8;
        const int Downloads = Clients - Listings - Jobs;
        await Bucket.PutAsync("large.bin", Payload.Bytes(seed: 1, FileLength));
        await StoreFullPageAsync();
        var worker = StartGateway(scheme);
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        using var stop = new CancellationTokenSource();
        var downloads = Enumerable.Range(0, Downloads).Select(_ => DownloadSlowlyAsync(http, "r", stop.Token)).ToList();
        await Eventually.True(async () => await CountRequestsAsync(worker) == Downloads);
        await FillPoolAsync();

        for (var round = 0; round < 8; round++)
        {
            await Task.WhenAll(ListAsync(http, Listings), SendLargeJobsAsync(http, Jobs));
        }

        AssertPeak(worker, $"all together over {scheme}", MemoryPromise.Connections(scheme) + Sending);
        await stop.CancelAsync();
        await Task.WhenAll(downloads).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
    }

    private static async Task ListAsync(HttpClient http, int count) =>
        await Task.WhenAll(Enumerable.Range(0, count).Select(_ => http.GetAsync("/files/r").GivesAsync(200)));

    private static void AssertPeak(ChildProcess worker, string load, long allowance)
    {
        Executable.Report($"{load}: peak {worker.PeakMemory / (double)MiB:F1} MiB.");
        Assert.InRange(worker.PeakMemory, 1, MemoryPromise.DefaultBudget + MemoryPromise.Base + allowance);
    }

    private static async Task<double> CountRequestsAsync(ChildProcess worker) =>
        OperationsPort.Value(await worker.Port().ScrapeAsync(), "transfer_gateway_active_requests");

    private static Task RunSlowlyAsync(HttpClient http, string operation, int number, CancellationToken stop) => operation switch
    {
        "put" => http.PutAsync($"/files/r/up{number}", new SlowContent(), stop),
        "form" => http.PostAsync("/files/r", new MultipartFormDataContent { { new SlowContent(), "file", $"up{number}" } }, stop),
        "download from a folder" => DownloadSlowlyAsync(http, "folder", stop),
        _ => DownloadSlowlyAsync(http, "r", stop),
    };

    private static async Task DownloadSlowlyAsync(HttpClient http, string route, CancellationToken stop)
    {
        await using var body = await http.GetStreamAsync($"/files/{route}/large.bin", stop);
        while (await body.ReadAsync(Piece, stop) > 0)
        {
            await Task.Delay(Pause, stop);
        }
    }

    private async Task SendLargeJobsAsync(HttpClient http, int count)
    {
        var job = $$"""{"url":"{{Files.Url}}/1/10/a.bin","filler":"{{new string('x', 1_000_000)}}"}""";
        await Task.WhenAll(Enumerable.Range(0, count).Select(_ => http.PostAsync("/jobs/r", new StringContent(job)).GivesAsync(202)));
    }

    private Task StoreFullPageAsync()
    {
        var folder = new string('k', 80);
        return Parallel.ForAsync(0, 1000, async (number, _) => await Bucket.PutAsync($"{folder}/{number}", []));
    }

    private async Task FillPoolAsync()
    {
        await Queue.SendAsync(Enumerable.Range(0, Transfers).Select(seed => Bodies.Url($"{Files.Url}/{seed}/12000000/{seed}.bin?chunked")));
        await Eventually.True(Queue.IsEmptyAsync);
    }

    // The long limits only keep a busy machine from dropping a client.
    private ChildProcess StartGateway(string scheme)
    {
        Variables["Kestrel__Certificates__Default__Path"] = Folder.Write("tls.crt", TestCertificate.CertificatePem);
        Variables["Kestrel__Certificates__Default__KeyPath"] = Folder.Write("tls.key", TestCertificate.KeyPem);
        Variables["TRANSFER_WORKER__Routes__folder__Action"] = "transfer";
        Variables["TRANSFER_WORKER__Routes__folder__Destination"] = Folder["store"];
        Variables["TRANSFER_WORKER__Routes__folder__Key"] = "{$name}";
        var client = $"c: {{ Token: {GatewayClient.Token}, Access: write, Routes: [r, folder] }}";
        Configure(
            "Action: transfer, Key: '{$name}'",
            rest: $"Gateway: {{ Urls: '{scheme}://127.0.0.1:0', Timeout: 2m, BufferWait: 2m, Clients: {{ {client} }} }}");
        return Start();
    }

    /// <summary>Starts with enough to fill what the server reads ahead.</summary>
    private sealed class SlowContent : HttpContent
    {
        private const int PiecesAtOnce = 32;

        protected override Task SerializeToStreamAsync(Stream stream, TransportContext? context) =>
            SerializeToStreamAsync(stream, context, CancellationToken.None);

        protected override async Task SerializeToStreamAsync(Stream stream, TransportContext? context, CancellationToken cancellationToken)
        {
            for (var pieces = 0; ; pieces++)
            {
                await stream.WriteAsync(Piece, cancellationToken);
                await Task.Delay(pieces < PiecesAtOnce ? TimeSpan.Zero : Pause, cancellationToken);
            }
        }

        protected override bool TryComputeLength(out long length)
        {
            length = FileLength;
            return true;
        }
    }
}
