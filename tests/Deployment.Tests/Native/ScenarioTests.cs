using System.Text;
using Amazon.SQS.Model;

namespace Deployment.Tests.Native;

/// <summary>Trimming breaks a feature only when it runs, so each one runs here.</summary>
public sealed class ScenarioTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    [Fact]
    public async Task Every_command_works_from_send_to_redrive()
    {
        Configure("Action: transfer, Key: '{$name}', Metadata: { by: '{by|default:nobody}' }");
        var messages = Folder.Write("messages.jsonl", string.Join('\n', [
            Bodies.Url($"{Files.Url}/1/200000/small.jpg"), Bodies.Sns(Bodies.Url($"{Files.Url}/2/20000000/large.bin?chunked")), Bodies.Url($"{Files.Url}/missing")]));

        Assert.Contains($"s3://{Bucket}/small.jpg", await RunAsync(0, "check", "--route", "r", "--message", messages));
        await RunAsync(0, "send", "--route", "r", messages);
        var worker = Start();
        await Eventually.True(Queue.IsEmptyAsync);
        var scrape = await worker.Port().ScrapeAsync();
        await worker.SignalAsync("TERM");

        Assert.Equal(0, await worker.WaitAsync());
        Assert.Equal(Payload.Hash(1, 200_000), await Bucket.HashAsync("small.jpg"));
        Assert.Equal(Payload.Hash(2, 20_000_000), await Bucket.HashAsync("large.bin"));
        Assert.Equal(2, OperationsPort.Value(scrape, "transfer_messages_total", "stored"));
        Assert.True(OperationsPort.Value(scrape, "dotnet_gc_heap_total_allocated_bytes_total") > 0);
        Assert.Contains("source/not_found", await RunAsync(0, "redrive", "--route", "r"));
        Assert.Equal((1, 0), await Queue.CountAsync());
    }

    [Theory]
    [InlineData("gz")]
    [InlineData("zst")]
    public async Task A_batch_is_written_read_by_DuckDB_and_replayed(string extension)
    {
        Configure($"Action: archive, Key: 'odd={{odd}}/{{$batch}}.jsonl.{extension}', Batch: {{ Line: envelope }}");
        await Queue.SendAsync(Enumerable.Range(0, 200).Select(n => $$"""{"n":{{n}},"odd":{{n % 2}}}"""));

        await RunAsync(0, "run", "--until-empty");

        var counts = await DuckDb.QueryAsync(Bucket, "", "SELECT odd, count(*), sum(body.n) FROM read_json('*/*', hive_partitioning = true) GROUP BY odd ORDER BY odd");
        Assert.Equal(["0,100,9900", "1,100,10000"], counts);
        var batch = Folder.Write($"batch.jsonl.{extension}", await Bucket.BytesAsync((await Bucket.KeysAsync())[0]));
        Assert.Contains("Sent 100 messages", await RunAsync(0, "send", "--route", "r", "--envelopes", batch));
    }

    [Fact]
    public async Task The_demo_runs() => Assert.Contains("Stored ", await RunAsync(0, "demo", Folder["demo"]));

    [Fact]
    public async Task A_span_continues_its_producers_trace()
    {
        const string TraceId = "0af7651916cd43dd8448eb211c80319c";
        var exported = new TaskCompletionSource<byte[]>();
        await using var collector = new ScriptedServer(async exchange =>
        {
            _ = exchange.Request.Path == "/v1/traces" && exported.TrySetResult(await exchange.ReadBodyAsync());
            await exchange.ReplyAsync(200);
        });
        (Variables["OTEL_EXPORTER_OTLP_ENDPOINT"], Variables["OTEL_EXPORTER_OTLP_PROTOCOL"], Variables["OTEL_METRICS_EXPORTER"]) = (collector.Url, "http/protobuf", "otlp");
        Configure("Action: archive, Key: '{$id}'");
        await Queue.SendOneAsync("{}", attributes: new() { ["traceparent"] = new MessageAttributeValue { DataType = "String", StringValue = $"00-{TraceId}-b7ad6b7169203331-01" } });

        await RunAsync(0, "run", "--until-empty");

        Assert.True(exported.Task.IsCompleted);
        Assert.Contains(TraceId, Convert.ToHexStringLower(await exported.Task));
        Assert.Contains("process r", Encoding.Latin1.GetString(await exported.Task));
        Assert.Contains(collector.Requests, request => request.Path == "/v1/metrics");
    }
}
