namespace TransferWorker.Tests.EndToEnd;

/// <summary>Bad neighbours on real servers and default settings. What takes minutes is tested in simulated time.</summary>
public sealed class NeighbourTests(MinioServer minio, SqsServer sqs) : Rig
{
    private const int Large = 20 << 20;

    [Theory]
    [InlineData(7, "64MiB", "source")]
    [InlineData(1, "16MiB", "source")]
    [InlineData(7, "16MiB", "source")]
    [InlineData(32, "64MiB", "store")]
    public async Task A_route_whose_transfers_stall_leaves_buffers_for_another(int stalled, string budget, string whatStalls)
    {
        var (slowBucket, bucket) = (await minio.CreateBucketAsync(), await minio.CreateBucketAsync());
        await using var s3 = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Path.StartsWith($"/{slowBucket}", StringComparison.Ordinal) ? exchange.HangAsync() : null);
        await using var web = new ScriptedServer(exchange => exchange.Request.Has("stall") && whatStalls == "source" ? StallAsync(exchange, Large) : exchange.ReplyWithPayloadAsync());
        UseS3(s3.Url);
        Configure($$"""
            MemoryBudget: {{budget}}
            ShutdownGrace: 0
            Routes:
              a: { Queue: a, Action: transfer, Destination: 's3://{{slowBucket}}', Key: '{$name}' }
              b: { Queue: b, Action: transfer, Destination: 's3://{{bucket}}', Key: '{$name}' }
            Sources: { web: { Prefix: '{{web.Url}}', Timeout: 1h } }
            Stores: { s: { Buckets: [{{slowBucket}}], Timeout: 1h } }
            """);
        await SendAsync("a", Enumerable.Range(0, stalled).Select(i => $"{web.Url}/{i}/{Large}/{i}?stall"));
        Start("run");
        await Eventually.True(() => web.Requests.Count >= Math.Min(stalled, 28));

        await SendAsync("b", [$"{web.Url}/1/2000000/sized", $"{web.Url}/2/5000/small?chunked"]);

        await Eventually.True(async () => await bucket.KeysAsync() is ["sized", "small"]);
    }

    [Theory]
    [InlineData(100_000)]
    [InlineData(Large)]
    public async Task A_host_whose_files_stall_leaves_a_worker_and_buffers_for_another_on_the_same_route(int length)
    {
        var bucket = await minio.CreateBucketAsync();
        await using var slow = new ScriptedServer(exchange => StallAsync(exchange, length));
        await using var quick = ScriptedServer.Payloads();
        UseS3(minio.Url);
        ConfigureRoute(
            $"Action: transfer, Destination: 's3://{bucket}', Key: '{{$name}}'",
            $"ShutdownGrace: 0\nSources: {{ slow: {{ Prefix: '{slow.Url}', Timeout: 1h }}, quick: {{ Prefix: '{quick.Url}' }} }}");
        await SendAsync("r", Enumerable.Range(0, 32).Select(i => $"{slow.Url}/{i}"));
        Start("run");
        await Eventually.True(() => slow.Requests.Count >= 29);

        await SendAsync("r", [$"{quick.Url}/1/1024/small", $"{quick.Url}/2/2000000/sized"]);

        await Eventually.True(async () => await bucket.KeysAsync() is ["sized", "small"]);
    }

    [Theory]
    [InlineData(401, null)]
    [InlineData(403, null)]
    [InlineData(400, "KMS.DisabledException")]
    [InlineData(403, "AccessDenied")]
    public async Task A_source_that_refuses_us_for_a_while_is_paused_and_kills_nothing(int status, string? s3Code)
    {
        var (redriven, isRefusing) = (await sqs.CreateQueueAsync(), true);
        var queue = await sqs.CreateRedrivingQueueAsync(redriven, maxReceives: 5);
        await using var source = new ScriptedServer(exchange => isRefusing
            ? exchange.ReplyAsync(status, $"<Error><Code>{s3Code}</Code><Message>Not authorized to perform: kms:Decrypt</Message></Error>")
            : exchange.ReplyAsync(200, "x", "ETag: \"1\""));
        var prefix = s3Code is null ? source.Url : "s3://inbox";
        UseS3(source.Url);
        UseSqs(sqs.Url);
        ConfigureRoute(
            $"Queue: '{queue}', DeadLetterQueue: ./dead, Action: transfer, Destination: ./store, Key: '{{$name}}', RetryDelay: 1s, PollWait: 1s",
            $"Sources: {{ s: {{ Prefix: '{prefix}'{(s3Code is null ? ", Headers: { X-Api-Key: old }" : "")} }} }}");
        await queue.SendAsync(Enumerable.Range(0, 50).Select(i => Bodies.Url($"{prefix}/{i}")));
        var worker = Start("run");
        await Eventually.True(() => worker.Output.Contains("is paused, as every read fails"));

        isRefusing = false;

        await Eventually.True(queue.IsEmptyAsync);
        Assert.Equal((50, true), (StoredFiles.Count(key => !key.StartsWith('.')), await redriven.IsEmptyAsync()));
        Assert.Contains("serves files again", worker.Output);
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task A_failing_bucket_in_the_destinations_store_pauses_the_route_only_if_the_destination_fails_too(bool isAllDown)
    {
        var bucket = await minio.CreateBucketAsync();
        await using var s3 = ScriptedServer.Proxy(
            minio.Url, exchange => isAllDown || exchange.Request.Path.StartsWith("/inbox", StringComparison.Ordinal) ? exchange.ReplyAsync(Reply.S3Error(500, "InternalError")) : null);
        UseS3(s3.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: '{{$name}}', RetryFor: 0, MaxAttempts: 1", "Sources: { s: { Prefix: 's3://inbox' } }");
        await SendAsync("r", Enumerable.Range(0, 10).Select(i => $"s3://inbox/{i}"));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Equal((isAllDown, !isAllDown), (output.Contains("paused until its destination"), output.Contains("was dead-lettered")));
    }

    [Fact]
    public async Task A_prefix_that_S3_refuses_becomes_dead_letters_and_pauses_nothing()
    {
        var bucket = await minio.CreateBucketAsync();
        await using var s3 = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Path.Contains("/closed/") ? exchange.ReplyAsync(Reply.S3Error(403, "AccessDenied")) : null);
        UseS3(s3.Url);
        ConfigureRoute($"Action: archive, Destination: 's3://{bucket}', Key: '{{to}}/{{n}}', MaxAttempts: 2, RetryDelay: 1s");
        await RunAsync("send --route r", input: string.Join('\n', Enumerable.Range(0, 500).Select(n => Json(new { n, to = n % 100 == 0 ? "closed" : "open" }))));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Equal((495, 5), ((await bucket.KeysAsync()).Count, output.Split("was dead-lettered (store/forbidden)").Length - 1));
        Assert.DoesNotContain("paused", output);
    }

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task A_replica_that_was_frozen_in_mid_download_does_not_bring_back_an_older_version(string store)
    {
        var (queue, bucket, frozen) = (await sqs.CreateQueueAsync(fifo: true), await minio.CreateBucketAsync(), new TaskCompletionSource());
        await using var web = new ScriptedServer(async exchange =>
        {
            await frozen.Task;
            await exchange.ReplyAsync(200, exchange.Request.Path[1..4]);
        });
        UseS3(minio.Url);
        UseSqs(sqs.Url);
        ConfigureRoute(
            $"Queue: '{queue}', Action: transfer, Destination: '{(store == "s3" ? $"s3://{bucket}" : "./store")}', Key: '{{$name}}', IfExists: overwrite, VisibilityTimeout: 4s, PollWait: 1s",
            $"Sources: {{ web: {{ Prefix: '{web.Url}' }} }}");
        var keys = Enumerable.Range(0, 30).Select(i => $"k{i}").ToList();
        await Task.WhenAll(keys.Select(key => queue.SendOneAsync(Bodies.Url($"{web.Url}/old/{key}"), group: key)));
        await using var sleeper = Executable.Start(Variables);
        await Eventually.True(() => web.Requests.Count == keys.Count);

        await sleeper.SignalAsync("STOP");
        frozen.SetResult();
        await Task.WhenAll(keys.Select(key => queue.SendOneAsync(Bodies.Url($"{web.Url}/new/{key}"), group: key)));
        await RunAsync("run --until-empty");
        await sleeper.SignalAsync("CONT");
        await sleeper.SignalAsync("TERM");
        await sleeper.WaitAsync();

        foreach (var key in keys)
        {
            Assert.Equal(Payload.Hash("new"u8.ToArray()), store == "s3" ? await bucket.HashAsync(key) : Payload.Hash(File.ReadAllBytes(Folder[$"store/{key}"])));
        }
    }

    private static async Task StallAsync(Exchange exchange, int length)
    {
        await exchange.WriteHeadAsync(200, $"Content-Length: {length}");
        await exchange.WriteAsync("start");
        await exchange.HangAsync();
    }

    private Task<string> SendAsync(string route, IEnumerable<string> urls) => RunAsync($"send --route {route}", input: string.Join('\n', urls.Select(Bodies.Url)));
}
