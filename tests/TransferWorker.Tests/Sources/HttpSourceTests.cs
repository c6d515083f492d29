using System.IO.Compression;
using TransferWorker.Model;

namespace TransferWorker.Tests.Sources;

public sealed class HttpSourceTests(MinioServer minio) : Rig
{
    private const string ToFolder = "Action: transfer, Destination: ./store, Key: k";

    private static readonly Reply File = new(200, Payload.Bytes(1, 300_000));

    [Theory]
    [InlineData("/a%2fb/./%7Ec//d.jpg?X-Sig=a%2Bb+c%3d&e=[1]|&&", "/a%2fb/./%7Ec//d.jpg?X-Sig=a%2Bb+c%3d&e=[1]|&&")]
    [InlineData("/caf\u00e9 1.jpg#part", "/caf%C3%A9%201.jpg")]
    [InlineData("?id=1", "/?id=1")]
    public async Task The_URL_goes_out_as_it_was_written(string written, string sent)
    {
        await using var server = Serve(exchange => exchange.ReplyAsync(File));

        await ProcessAsync(Bodies.Url(server.Url + written));

        Assert.Equal((sent, "identity"), (server.Requests.Single().Target, server.Requests.Single()["Accept-Encoding"]));
    }

    [Theory]
    [InlineData(404, "Permanent source/not_found")]
    [InlineData(403, "Permanent source/forbidden")]
    [InlineData(204, "Permanent source/rejected")]
    [InlineData(206, "Permanent source/rejected")]
    [InlineData(302, "Permanent source/rejected")]
    [InlineData(500, "Transient source/unavailable")]
    [InlineData(429, "Transient source/throttled")]
    public async Task A_status_other_than_200_stores_nothing_and_its_reason_hides_the_query(int status, string expected)
    {
        await using var server = Serve(exchange => exchange.ReplyAsync(status));

        var failure = await FailsAsync(expected, Bodies.Url($"{server.Url}/a.jpg?token=hunter2"));

        Assert.Contains($"{server.Url}/a.jpg answered HTTP {status}", failure.Detail);
        Assert.DoesNotContain("hunter2", failure.Detail);
        Assert.Empty(StoredFiles);
    }

    [Theory]
    [InlineData("ends early", "Transient source/truncated")]
    [InlineData("last chunk missing", "Transient source/truncated")]
    [InlineData("stalls", "Transient source/timeout")]
    [InlineData("trickles", "Transient source/timeout")]
    [InlineData("never answers", "Transient source/timeout")]
    [InlineData("has no end marker", "Permanent source/unsupported")]
    [InlineData("announces too much", "Permanent source/too_large")]
    [InlineData("sends too much", "Permanent source/too_large")]
    public async Task A_source_that_does_not_deliver_publishes_nothing(string fault, string expected)
    {
        var bucket = await minio.CreateBucketAsync();
        await using var server = new ScriptedServer(async exchange =>
        {
            await (fault switch
            {
                "ends early" => exchange.BreakOffAsync(new Reply(200, new byte[12 << 20]), after: 11 << 20),
                "last chunk missing" => exchange.WriteAsync("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nx\r\n"),
                "has no end marker" => exchange.WriteAsync("HTTP/1.0 200 OK\r\n\r\nx"),
                "announces too much" or "sends too much" => exchange.ReplyWithPayloadAsync(),
                "never answers" => exchange.HangAsync(),
                _ => exchange.WriteHeadAsync(200, "Content-Length: 100000"),
            });
            while (fault is "stalls" or "trickles")
            {
                await Task.Delay(50, exchange.Connection.Stop);
                await exchange.WriteAsync(fault == "trickles" ? "x" : "");
            }

            exchange.Connection.Dispose();
        });
        UseS3(minio.Url);
        ConfigureRoute(
            $"Action: transfer, Destination: 's3://{bucket}', Key: k, MaxSize: 15MiB",
            $"Sources: {{ s: {{ Prefix: '{server.Url}', Timeout: {(expected.Contains("timeout") ? 1 : 30)}s }} }}");

        await FailsAsync(expected, Bodies.Url($"{server.Url}/1/{16 << 20}/f{(fault == "sends too much" ? "?chunked" : "")}"));

        Assert.Empty(await bucket.KeysAsync());
        Assert.Equal(0, await bucket.CountOpenUploadsAsync("k"));
    }

    [Fact]
    public async Task A_reply_without_an_end_marker_is_taken_where_the_source_allows_it()
    {
        await using var server = Serve(
            async exchange =>
            {
                await exchange.WriteAsync("HTTP/1.0 200 OK\r\n\r\nhello");
                exchange.Connection.Dispose();
            },
            "AllowUnknownEnd: true");

        Assert.Equal(Completion.Stored(5), await ProcessAsync(Bodies.Url(server.Url)));
    }

    [Theory]
    [InlineData("ETag: \"v1\"", "ETag: \"v1\"", null)]
    [InlineData("Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT", "Last-Modified: Mon, 01 Jan 2024 00:00:00 GMT", null)]
    [InlineData("ETag: \"v1\"", "ETag: \"v2\"", "Transient source/changed")]
    [InlineData("ETag: W/\"v1\"", "ETag: W/\"v1\"", "Transient source/truncated")]
    [InlineData("Last-Modified: Tue, 02 Jan 2024 00:00:00 GMT", "", "Transient source/truncated")]
    [InlineData("Server: no validator", "", "Transient source/truncated")]
    public async Task A_broken_download_resumes_only_where_a_strong_validator_proves_the_same_file(string first, string later, string? failure)
    {
        await using var server = Serve(exchange =>
        {
            if (exchange.Request["Range"] is not { } range)
            {
                return exchange.BreakOffAsync(File with { Headers = [first, "Date: Tue, 02 Jan 2024 00:00:00 GMT"] }, after: 100_000);
            }

            // This server ignores If-Range, and breaks off again.
            var from = int.Parse(range[6..^1], System.Globalization.CultureInfo.InvariantCulture);
            return exchange.BreakOffAsync(new Reply(206, File.Body[from..], later, $"Content-Range: bytes {from}-299999/300000"), after: Math.Min(100_000, 300_000 - from));
        });

        if (failure is not null)
        {
            await FailsAsync(failure, Bodies.Url(server.Url));
            Assert.Empty(StoredFiles);
            return;
        }

        await ProcessAsync(Bodies.Url(server.Url));
        Assert.Equal(File.Body, System.IO.File.ReadAllBytes(Folder["store/k"]));
        Assert.Equal([null, first.Split(": ")[1], first.Split(": ")[1]], server.Requests.Select(request => request["If-Range"]));
    }

    [Fact]
    public async Task Resuming_without_progress_is_bounded()
    {
        await using var server = Serve(exchange =>
            exchange.BreakOffAsync(new Reply(exchange.Request["Range"] is null ? 200 : 206, "0123456789", "ETag: \"v\"", "Content-Range: bytes 0-9/10"), after: 0));

        await FailsAsync("Transient source/truncated", Bodies.Url(server.Url));

        Assert.Equal(4, server.Requests.Count);
    }

    [Theory]
    [InlineData("Retry-After: 120")]
    [InlineData("Retry-After: Mon, 01 Jan 2024 00:02:00 GMT\r\nDate: Mon, 01 Jan 2024 00:00:00 GMT")]
    public async Task Retry_After_holds_for_every_message_to_that_host(string header)
    {
        await using var server = Serve(exchange => exchange.ReplyAsync(429, "", header));

        var first = await FailsAsync("Transient source/throttled", Bodies.Url($"{server.Url}/1"));
        var second = await FailsAsync("Deferred source/throttled", Bodies.Url($"{server.Url}/2"));

        Assert.Equal(120, first.RetryAfter.TotalSeconds);
        Assert.InRange(second.RetryAfter.TotalSeconds, 60, 120);
        Assert.Single(server.Requests);
    }

    [Fact]
    public async Task MaxConcurrency_is_kept_and_waiting_readers_get_their_turn()
    {
        var (running, most) = (0, 0);
        await using var server = Serve(
            async exchange =>
            {
                most = Math.Max(most, Interlocked.Increment(ref running));
                await Task.Delay(50);
                Interlocked.Decrement(ref running);
                await exchange.ReplyAsync(200, "x");
            },
            "MaxConcurrency: 2");
        await ProcessAsync(Bodies.Url(server.Url));

        await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => ProcessAsync(Bodies.Url(server.Url))));

        Assert.InRange(most, 1, 2);
    }

    [Theory]
    [InlineData("MaxConcurrency: 1")]
    [InlineData("Timeout: 1s")]
    public async Task A_host_that_hangs_does_not_starve_another_on_the_same_route(string setting)
    {
        await using var hanging = new ScriptedServer(exchange => exchange.HangAsync());
        await using var healthy = ScriptedServer.Payloads();
        ConfigureRoute(
            "Action: transfer, Destination: ./store, Key: '{$name}', RetryDelay: 10m",
            $"Workers: 8\nShutdownGrace: 0\nSources: {{ a: {{ Prefix: '{hanging.Url}', {setting} }}, b: {{ Prefix: '{healthy.Url}' }} }}");
        var urls = Enumerable.Range(0, 305).Select(i => i < 300 ? $"{hanging.Url}/{i}" : $"{healthy.Url}/1/10/{i}");
        await RunAsync("send --route r", input: string.Join('\n', urls.Select(Bodies.Url)));

        Start("run");

        await Eventually.True(() => StoredFiles.Count(key => !key.StartsWith('.')) == 5);
        Assert.InRange(hanging.Requests.Count, 1, 100);
    }

    [Fact]
    public async Task Each_redirect_hop_must_be_allowed_and_gets_only_its_own_sources_credentials()
    {
        await using var other = new ScriptedServer(exchange => exchange.ReplyAsync(File));
        await using var origin = new ScriptedServer(exchange => exchange.ReplyAsync(302, "", "Location: " + exchange.Request.Path switch
        {
            "/start" => "hop",
            "/hop" => $"{other.Url}/pub/f?sig=%7e",
            "/escape" => $"{other.Url}/pub/../private",
            "/local" => "file:///etc/hostname",
            _ => "/forever",
        }));
        ConfigureRoute(ToFolder, $$"""
            Sources:
              a: { Prefix: '{{origin.Url}}', User: u, Password: p, Headers: { X-Api-Key: secret } }
              b: { Prefix: '{{other.Url}}/pub/', Headers: { User-Agent: mine } }
              c: { Prefix: 'file:///etc/' }
            """);

        await ProcessAsync(Bodies.Url($"{origin.Url}/start"));
        await FailsAsync("Permanent source/not_allowed", Bodies.Url($"{origin.Url}/escape"));
        await FailsAsync("Permanent source/not_allowed", Bodies.Url($"{origin.Url}/local"));
        await FailsAsync("Permanent source/rejected", Bodies.Url($"{origin.Url}/forever"));

        Assert.All(origin.Requests, request => Assert.Equal(("Basic dTpw", "secret"), (request["Authorization"], request["X-Api-Key"])));
        var hop = Assert.Single(other.Requests);
        Assert.Equal(("/pub/f?sig=%7e", null, null, "mine"), (hop.Target, hop["Authorization"], hop["X-Api-Key"], hop["User-Agent"]));
    }

    [Theory]
    [InlineData("127.0.0.1", false)]
    [InlineData("localhost", false)]
    [InlineData("127.0.0.1", true)]
    public async Task A_prefix_for_any_host_does_not_reach_this_tests_own_server(string host, bool usesProxy)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(File));
        ConfigureRoute(ToFolder, $"Sources: {{ web: {{ Prefix: 'http://', Proxy: '{(usesProxy ? server.Url : "none")}' }} }}");

        var failure = await FailsAsync("Permanent source/not_allowed", Bodies.Url(server.Url.Replace("127.0.0.1", host)));

        Assert.Contains("no public address", failure.Detail);
        Assert.Empty(server.Requests);
    }

    [Fact]
    public async Task A_sources_proxy_carries_its_requests_and_gets_its_password()
    {
        await using var proxy = new ScriptedServer(exchange =>
            exchange.ReplyAsync(exchange.Request["Proxy-Authorization"] == "Basic dTpwQA==" ? File : new Reply(407, "", "Proxy-Authenticate: Basic")));
        ConfigureRoute(ToFolder, $"Sources: {{ s: {{ Prefix: '{TestEnvironment.DeadUrl}', Proxy: '{proxy.Url.Replace("//", "//u:p%40@")}' }} }}");

        Assert.Equal(Completion.Stored(300_000), await ProcessAsync(Bodies.Url($"{TestEnvironment.DeadUrl}/f")));
    }

    [Fact]
    public async Task A_content_coding_is_kept_with_its_name_in_S3_and_undone_in_a_folder()
    {
        var bucket = await minio.CreateBucketAsync();
        using var compressed = new MemoryStream();
        using (var gzip = new GZipStream(compressed, CompressionLevel.Fastest))
        {
            gzip.Write(new byte[100_000]);
        }

        var body = compressed.ToArray();
        await using var server = Serve(exchange => exchange.ReplyAsync(new Reply(200, exchange.Request.Has("cut") ? body[..^9] : body, "Content-Encoding: GZIP")));

        await FailsAsync("Transient source/truncated", Bodies.Url($"{server.Url}/cut"));
        await ProcessAsync(Bodies.Url(server.Url));
        Assert.Equal(new byte[100_000], System.IO.File.ReadAllBytes(Folder["store/k"]));
        Variables["Routes__r__MaxSize"] = "50KB";
        ConfigureRoute(ToFolder, $"Sources: {{ s: {{ Prefix: '{server.Url}' }} }}");
        await FailsAsync("Permanent source/too_large", Bodies.Url(server.Url));

        UseS3(minio.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: k", $"Sources: {{ s: {{ Prefix: '{server.Url}' }} }}");
        await ProcessAsync(Bodies.Url(server.Url));
        Assert.Equal((Payload.Hash(body), "gzip"), (await bucket.HashAsync("k"), (await bucket.HeadAsync("k")).Headers.ContentEncoding));
    }

    private ScriptedServer Serve(Func<Exchange, Task> script, string settings = "")
    {
        var server = new ScriptedServer(script);
        ConfigureRoute(ToFolder, $"Sources: {{ s: {{ Prefix: '{server.Url}', {settings} }} }}");
        return server;
    }
}
