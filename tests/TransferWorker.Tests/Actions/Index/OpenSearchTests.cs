using System.Text.Json.Nodes;

namespace TransferWorker.Tests.Actions.Index;

/// <summary>Logs in MinIO, announced through SQS, and found in a real OpenSearch. It takes requests of only 300 KB, so batches get split.</summary>
public sealed class OpenSearchTests(OpenSearchServer search, MinioServer minio, SqsServer sqs) : Rig, IClassFixture<OpenSearchServer>
{
    private TestBucket _bucket = null!;
    private TestQueue _queue = null!;

    [Fact]
    public async Task Rows_are_found_exactly_once_after_a_kill_and_a_redelivery()
    {
        await search.StartAsync();
        await InstallTemplateAsync("daily", isDataStream: false);
        var (passed, isHeld) = (0, true);
        await using var proxy = ScriptedServer.Proxy(search.Url, exchange => isHeld && Interlocked.Increment(ref passed) > 3 ? exchange.HangAsync() : null);
        await PrepareAsync($"Destination: '{proxy.Url}', Index: 'daily-{{date:yyyy.MM.dd}}', BulkSize: 64KiB, VisibilityTimeout: 3s");
        await AnnounceAsync("a b.gz", CloudFrontLogs.Log(0, 2000));
        await AnnounceAsync("c.gz", CloudFrontLogs.Log(2000, 500) + "not a row\n" + CloudFrontLogs.Log(2500, 500));

        await using (Executable.Start(Variables))
        {
            await Eventually.True(async () => passed > 3 && await search.HasIndexedAsync("daily-*"));
        }

        isHeld = false;
        Assert.InRange(await search.CountAsync("daily-*"), 1, 2999);
        await using var worker = Executable.Start(Variables);
        await Eventually.True(_queue.IsEmptyAsync);

        Assert.Equal((3000, 1440), (await search.CountAsync("daily-*"), await search.CountAsync("daily-2026.01.02")));
        Assert.Equal(300, await search.CountAsync("daily-*", "sc_status:[400 TO 499] AND cs_user_agent:\"Agent/1.0 (café)\" AND c_ip:\"2001:db8::/32\" AND time_taken:<0.5"));
        Assert.Equal((1, 0), (await search.CountAsync("daily-*", "@timestamp:\"2026-01-01T00:07:00Z\" AND cs_uri_stem:\"/page/7\""), await search.CountAsync("daily-*", "_exists_:cs_referer")));
        var scrape = await worker.Port().ScrapeAsync();
        Assert.Equal((3001, 1), (OperationsPort.Value(scrape, "transfer_rows_total"), OperationsPort.Value(scrape, "transfer_rows_total", "malformed")));
        Assert.InRange(OperationsPort.Value(scrape, "transfer_rows_total", "duplicate"), 1, 2999);
        Assert.Equal(503, LogLines.Events(worker.Lines, "MalformedRow").Single().GetProperty("line").GetInt32());
    }

    [Fact]
    public async Task A_data_stream_takes_batches_that_had_to_be_split()
    {
        await search.StartAsync();
        await InstallTemplateAsync("stream", isDataStream: true);
        await PrepareAsync($"Destination: '{search.Url}', Index: stream");
        await AnnounceAsync("a.gz", CloudFrontLogs.Log(0, 3000));
        await AnnounceAsync("overlaps.gz", CloudFrontLogs.Log(2990, 20));

        Assert.Contains("accepts the credentials for bulk requests", await RunAsync("check"));
        await RunAsync("run --until-empty");

        Assert.Equal(3010, await search.CountAsync("stream"));
        Assert.Equal(1, (await search.CallAsync("GET", "/_data_stream/stream")).GetProperty("data_streams").GetArrayLength());
    }

    [Fact]
    public async Task Rows_that_the_mapping_rejects_are_reported_and_the_others_indexed()
    {
        await search.StartAsync();
        await search.CallAsync("PUT", "/strict", """{"mappings":{"properties":{"cs_referer":{"type":"integer"}}}}""");
        await PrepareAsync($"Destination: '{search.Url}', Index: strict");
        await AnnounceAsync("a.gz", CloudFrontLogs.Log(0, 9) + CloudFrontLogs.Row(9).Replace("\t-", "\tprivate"));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Equal(9, await search.CountAsync("strict"));
        Assert.Matches("line 12, id .*mapper_parsing_exception.*cs_referer", LogLines.Events(output.Split('\n'), "DeadLettered").Single().GetProperty("detail").GetString());
        Assert.DoesNotContain("private", output);
    }

    private async Task InstallTemplateAsync(string name, bool isDataStream)
    {
        var template = JsonNode.Parse(await File.ReadAllTextAsync(Path.Join(TestEnvironment.Root, "examples/cloudfront-template.json")))!.AsObject();
        template["index_patterns"] = new JsonArray($"{name}*");
        _ = isDataStream && template.TryAdd("data_stream", new JsonObject());
        await search.CallAsync("PUT", $"/_index_template/{name}", template.ToJsonString());
    }

    private async Task PrepareAsync(string route)
    {
        (_bucket, _queue) = (await minio.CreateBucketAsync(), await sqs.CreateQueueAsync());
        UseS3(minio.Url);
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{_queue}', DeadLetterQueue: ./dead, Action: index, {route}", "Sources: { logs: { Prefix: 's3://' } }");
    }

    private async Task AnnounceAsync(string key, string log)
    {
        await _bucket.PutAsync(key, CloudFrontLogs.Gzip(log));
        await _queue.SendAsync(Bodies.S3Event(Bodies.Record(_bucket, key.Replace(' ', '+'))));
    }
}
