using System.Security.Cryptography;

namespace Deployment.Tests.Native;

public sealed class GatewayTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private const int Length = 123_000_000;

    [Fact]
    public async Task Forms_listings_signed_URLs_and_jobs_work_over_TLS()
    {
        Variables["Kestrel__Certificates__Default__Path"] = Folder.Write("tls.crt", TestCertificate.CertificatePem);
        Variables["Kestrel__Certificates__Default__KeyPath"] = Folder.Write("tls.key", TestCertificate.KeyPem);
        using var http = GatewayClient.Create(await StartGateway("https").GatewayUrlAsync());

        await http.PostAsync("/files/r", new MultipartFormDataContent { { new StringContent("d"), "folder" }, { new StringContent("bytes"), "f", "a.txt" } }).GivesAsync(201);
        await http.PostAsync("/jobs/r", new StringContent(Bodies.Url($"{Files.Url}/1/10/b.bin"))).GivesAsync(202);

        await Eventually.True(async () => (await http.GetAsync("/files/r").GivesAsync(200)).Each("key") is ["b.bin", "d/a.txt"]);
        await http.PostAsync("/download-urls/r/b.bin", null).GivesAsync(200);
        await http.GetAsync("/openapi.json").GivesAsync(200);
        await http.GetAsync("/files/r/missing").GivesAsync(404);
    }

    [Fact]
    public async Task Twenty_large_uploads_and_downloads_at_once_are_exact_within_64_MiB_of_the_budget()
    {
        var worker = StartGateway("http");
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        await RoundTripAsync(seed: 99, 40_000_000);
        var largeObjects = await LargeObjectHeapAsync();

        await Task.WhenAll(Enumerable.Range(0, 20).Select(seed => Task.Run(() => RoundTripAsync(seed, Length))));

        Executable.Report($"Peak: {worker.PeakMemory / (double)MiB:F1} MiB. Large object heap: {largeObjects} B, then {await LargeObjectHeapAsync()} B.");
        Assert.InRange(worker.PeakMemory, 1, (64 + 64) * MiB);
        Assert.Equal(largeObjects, await LargeObjectHeapAsync());

        async Task RoundTripAsync(int seed, int length)
        {
            var content = new StreamContent(new Payload(seed, length), 64 * 1024) { Headers = { ContentLength = seed % 2 == 0 ? length : null } };
            await http.PutAsync($"/files/r/{seed}", content).GivesAsync(201);
            Assert.Equal(Payload.Hash(seed, length), Convert.ToHexString(await SHA256.HashDataAsync(await http.GetStreamAsync($"/files/r/{seed}"))));
        }

        // The size is that of the last collection, so scrapes go on until there has been another.
        async Task<double> LargeObjectHeapAsync()
        {
            var (before, scrape) = (OperationsPort.Value(await worker.Port().ScrapeAsync(), "dotnet_gc_collections_total"), "");
            do
            {
                scrape = await worker.Port().ScrapeAsync();
            }
            while (OperationsPort.Value(scrape, "dotnet_gc_collections_total") == before);
            return OperationsPort.Value(scrape, "dotnet_gc_last_collection_heap_size_bytes", "\"loh\"");
        }
    }

    private ChildProcess StartGateway(string scheme)
    {
        Configure(
            "Action: transfer, Key: '{folder|optional}/{$name}'",
            rest: $"Gateway: {{ Urls: '{scheme}://127.0.0.1:0', Clients: {{ c: {{ Token: {GatewayClient.Token}, Access: write, Routes: r }} }} }}");
        return Start();
    }
}
