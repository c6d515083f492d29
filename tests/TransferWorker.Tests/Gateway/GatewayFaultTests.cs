namespace TransferWorker.Tests.Gateway;

public sealed class GatewayFaultTests(MinioServer minio) : GatewayTest(minio)
{
    private const int Length = 20_000_000;
    private const int OverOnePart = 9 << 20;

    private readonly MinioServer _minio = minio;

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task A_client_that_hangs_up_or_stalls_leaves_nothing(string store)
    {
        await StartAsync(store, gateway: "Timeout: 3s");
        var (gone, stalled) = (await BeginUploadAsync("gone", Length, OverOnePart), await BeginUploadAsync("stalled", Length, OverOnePart));
        await Eventually.True(async () => store != "s3" || await Bucket.CountOpenUploadsAsync("in/gone") == 1);

        gone.Socket.Close();

        Assert.Equal("408", await StatusOfAsync(stalled));
        await Eventually.True(async () => await MetricAsync("transfer_gateway_active_requests") == 0);
        Assert.Equal((0, 0, 0), ((await KeysAsync(store)).Count, await Bucket.CountOpenUploadsAsync("in/gone"), await Bucket.CountOpenUploadsAsync("in/stalled")));
        Assert.Equal(0, await MetricAsync("transfer_buffer_in_use_bytes"));
        Assert.DoesNotContain("\"error\"", Worker.Output);
    }

    [Fact]
    public async Task Slow_clients_fill_only_their_share_and_further_uploads_get_503()
    {
        await StartAsync(gateway: "Timeout: 5m\n  BufferWait: 1s", rest: "MemoryBudget: 24MiB");
        await BeginUploadAsync("slow", Length, sent: 1000);
        await Eventually.True(async () => await MetricAsync("transfer_buffer_in_use_bytes") == 8 << 20);

        using var refused = await Http.SendAsync(new(HttpMethod.Put, "/files/r/next") { Content = new ByteArrayContent(new byte[Length]), Headers = { ExpectContinue = true } });
        await Http.PutAsync("/files/r/small", new StringContent("x")).GivesAsync(201);
        await Http.PostAsync("/jobs/q", new StringContent(Bodies.Url($"file://{Folder.Write("f", new byte[8 << 20])}"))).GivesAsync(202);

        Assert.Equal((503, TimeSpan.FromSeconds(5)), ((int)refused.StatusCode, refused.Headers.RetryAfter?.Delta));
        await Eventually.True(async () => await Bucket.KeysAsync() is ["in/small", "queued/f"]);
    }

    [Fact]
    public async Task Slow_uploads_leave_room_for_a_small_chunked_one_and_for_another_client()
    {
        await StartAsync(gateway: "Timeout: 5m");
        foreach (var number in Enumerable.Range(0, 6))
        {
            await BeginUploadAsync($"slow{number}", Length, sent: 1000);
        }

        await Eventually.True(async () => await MetricAsync("transfer_buffer_in_use_bytes") == 24 << 20);

        await Http.PutAsync("/files/r/chunked", new StreamContent(new Payload(1, 5000))).GivesAsync(201);
        using var large = new HttpRequestMessage(HttpMethod.Put, "/files/r/other") { Content = new ByteArrayContent(new byte[Length]) };
        large.Headers.Authorization = new("Bearer", OtherToken);
        await Http.SendAsync(large).GivesAsync(201);

        Assert.Equal(["in/chunked", "in/other"], await Bucket.KeysAsync());
    }

    [Fact]
    public async Task A_shutdown_finishes_what_fits_in_the_grace_period_and_aborts_the_rest()
    {
        await StartAsync(gateway: "Timeout: 5m", rest: "ShutdownGrace: 4s");
        var finishing = await BeginUploadAsync("finishing", 2, sent: 1);
        await BeginUploadAsync("endless", Length, OverOnePart);
        await Eventually.True(async () => await Bucket.CountOpenUploadsAsync("in/endless") == 1);

        await Worker.SignalAsync("TERM");
        await Eventually.True(async () => await Worker.Port().StatusAsync("/readyz") == 503);
        finishing.WriteByte(1);

        Assert.Equal(("201", 0), (await StatusOfAsync(finishing), await Worker.WaitAsync()));
        Assert.Equal(["in/finishing"], await Bucket.KeysAsync());
        Assert.Equal(0, await Bucket.CountOpenUploadsAsync("in/endless"));
    }

    [Fact]
    public async Task A_failing_store_gives_503_and_a_broken_download_never_looks_whole()
    {
        await Bucket.PutAsync("in/k", new byte[500_000]);
        await using var proxy = ScriptedServer.Proxy(_minio.Url, exchange => exchange.Request.Method == "GET" ? BreakAsync(exchange) : exchange.ReplyAsync(Reply.S3Error(403, "AccessDenied")));
        UseS3(proxy.Url);
        await StartAsync();

        var problem = await Http.PutAsync("/files/r/k", new StringContent("x")).GivesAsync(503);

        await Assert.ThrowsAsync<HttpRequestException>(() => Http.GetByteArrayAsync("/files/r/k"));
        Assert.Single(proxy.Requests, request => request.Method == "GET");
        Assert.DoesNotContain(Bucket.Name, problem.ToString());
        await Eventually.True(() => Worker.Output.Contains("AccessDenied"));

        async Task BreakAsync(Exchange exchange) => await exchange.BreakOffAsync(await exchange.FetchAsync(_minio.Url), after: 200_000);
    }
}
