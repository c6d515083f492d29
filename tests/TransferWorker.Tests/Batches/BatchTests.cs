using System.IO.Compression;
using System.Text;
using System.Text.Encodings.Web;
using System.Text.Json;
using Amazon.SQS.Model;
using TransferWorker.Actions.Sinks.Batches;

namespace TransferWorker.Tests.Batches;

/// <summary>What a batch's object holds, on real servers.</summary>
public sealed class BatchTests(MinioServer minio, SqsServer sqs) : Rig, IAsyncLifetime
{
    private static readonly JsonSerializerOptions Relaxed = new() { Encoder = JavaScriptEncoder.UnsafeRelaxedJsonEscaping };
    private static readonly JsonSerializerOptions Indented = new(Relaxed) { WriteIndented = true };

    private TestQueue _queue = null!;
    private TestQueue _dead = null!;
    private TestBucket _bucket = null!;

    public async ValueTask InitializeAsync()
    {
        (_queue, _dead, _bucket) = (await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync(), await minio.CreateBucketAsync());
        UseS3(minio.Url);
        UseSqs(sqs.Url);
    }

    [Theory]
    [InlineData("", "application/x-ndjson")]
    [InlineData(".gz", "application/gzip")]
    [InlineData(".zst", "application/zstd")]
    public async Task DuckDB_finds_every_event_once_in_its_partition(string extension, string contentType)
    {
        Use($"Key: 'product={{product|token}}/dt={{at:yyyy-MM-dd}}/{{$batch}}.jsonl{extension}', Batch: {{ MaxMessages: 400 }}");
        await _queue.SendAsync(Enumerable.Range(0, 2000).Select(n => Json(new { n, product = $"p{n % 2}", at = $"2026-01-0{1 + (n / 1000)}T10:00:00Z" })));

        await RunAsync("run --until-empty");

        var found = await DuckDb.QueryAsync(_bucket, "", "SELECT n, product, dt FROM read_json('*/*/*', hive_partitioning = true) ORDER BY n");
        Assert.Equal(Enumerable.Range(0, 2000).Select(n => $"{n},p{n % 2},2026-01-0{1 + (n / 1000)}"), found);
        var keys = await _bucket.KeysAsync();
        var headers = (await _bucket.HeadAsync(keys[0])).Headers;
        Assert.Equal((8, contentType, null), (keys.Count, headers.ContentType, headers.ContentEncoding));
        Assert.True(await _queue.IsEmptyAsync());
    }

    [Fact]
    public async Task Each_kind_of_message_becomes_one_line_with_its_values_as_they_were_and_a_bad_one_dies_alone()
    {
        var payloads = await minio.CreateBucketAsync();
        var large = new string('é', 1_500_000);
        await payloads.PutAsync("small", "{\"k\":1,\n\"small\":true}"u8.ToArray());
        await payloads.PutAsync("large", Encoding.UTF8.GetBytes($"\uFEFF{{\r\n \"k\": 1, \"large\": \"{large}\"\r\n}}\r\n"));
        await payloads.PutAsync("cut", Encoding.UTF8.GetBytes($"{{\"k\": 1, \"large\": \"{large}"));
        Use("Key: '{k}/{$batch}.jsonl', Batch: {}", $"Sources: {{ s: {{ Prefix: 's3://{payloads}' }} }}");
        (string Sent, string Line)[] good =
        [
            ("""{ "k": 1, "one line": 1.50 }""", """{ "k": 1, "one line": 1.50 }"""),
            ("{\r\n\t\"k\": 1,\n  \"a b\": [ 1e3, -0.0, \"\\u00e9 \\\" \\\\\", \"é\\n\" ]\n}\n", """{"k":1,"a b":[1e3,-0.0,"\u00e9 \" \\","é\n"]}"""),
            ("\uFEFF{\"k\":1}", """{"k":1}"""),
            (Bodies.Sns("{\"k\":1,\n\"sns\":true}"), """{"k":1,"sns":true}"""),
            (Bodies.LargePayload(payloads, "small"), """{"k":1,"small":true}"""),
            (Bodies.LargePayload(payloads, "large"), $$"""{"k":1,"large":"{{large}}"}"""),
        ];
        string[] bad = ["text", """{"k":1""", """{"k":1} {"k":1}""", """{"no key":1}""", Bodies.LargePayload(payloads, "cut")];
        await _queue.SendAsync([.. good.Select(message => message.Sent), .. bad]);

        await RunAsync("run --until-empty", status: 1);

        var key = Assert.Single(await _bucket.KeysAsync());
        var bytes = await _bucket.BytesAsync(key);
        Assert.Equal(good.Select(message => message.Line).Append("").Order(), Encoding.UTF8.GetString(bytes).Split('\n').Order());
        Assert.Matches("^1/[0-9a-f]{32}.jsonl$", key);
        Assert.Equal(bad.Order(), (await _dead.DrainAsync()).Select(letter => letter.Body).Order());
    }

    [Fact]
    public async Task Envelopes_keep_any_text_and_can_be_replayed()
    {
        Use("Key: '{$batch}.jsonl.gz', Batch: { Line: envelope }");
        string[] bodies = ["""{"a":1.50}""", "two\nlines, \"quoted\" é"];
        foreach (var body in bodies)
        {
            await _queue.SendOneAsync(body, attributes: new() { ["tenant"] = new MessageAttributeValue { DataType = "String", StringValue = "a\"b" } });
        }

        await RunAsync("run --until-empty");

        var file = Folder.Write("batch.JSONL.GZ", await _bucket.BytesAsync(Assert.Single(await _bucket.KeysAsync())));
        using var lines = new StreamReader(new GZipStream(File.OpenRead(file), CompressionMode.Decompress));
        Assert.Matches("""^\{"id":"[-0-9a-f]{36}","sent":"20\d\d-[-0-9T:.]+Z","attributes":\{"tenant":"a\\"b"\},"body":""", await lines.ReadLineAsync());
        await RunAsync($"send --route r --envelopes {file}");
        var replayed = await _queue.DrainAsync();
        Assert.Equal(bodies.Order(), replayed.Select(message => message.Body).Order());
        Assert.All(replayed, message => Assert.Equal("a\"b", message.MessageAttributes["tenant"].StringValue));
    }

    [Fact]
    public async Task Batches_with_equal_lines_do_not_replace_each_other()
    {
        Use("Key: '{$batch}.jsonl', Batch: { MaxMessages: 2 }");
        await _queue.SendAsync(Enumerable.Repeat("""{"event":"click"}""", 6));

        await RunAsync("run --until-empty");

        Assert.Equal(3, (await _bucket.KeysAsync()).Count);
    }

    [Fact]
    public async Task Decode_applies_before_the_line_is_made()
    {
        Use("Decode: [base64, gzip], Key: '{k}/{$batch}.jsonl', Batch: {}");
        await _queue.SendAsync(Convert.ToBase64String(CloudFrontLogs.Gzip("{\n\"k\": \"a\"}")));

        await RunAsync("run --until-empty");

        Assert.Equal("{\"k\":\"a\"}\n", await _bucket.TextAsync(Assert.Single(await _bucket.KeysAsync("a/"))));
    }

    [Fact]
    public async Task Metadata_may_use_what_the_key_does()
    {
        Use("Key: '{a}{b}/{$batch}.jsonl', Batch: {}, Metadata: { a: '{a}', fixed: x }, ContentType: text/plain");
        await _queue.SendAsync("""{"a":"x","b":"yz"}""", """{"a":"xy","b":"z"}""", """{"a":"xy","b":"z"}""");

        await RunAsync("run --until-empty");

        var heads = await Task.WhenAll((await _bucket.KeysAsync("xyz/")).Select(_bucket.HeadAsync));
        Assert.Equal(["x x text/plain", "xy x text/plain"], heads.Select(head => $"{head.Metadata["a"]} {head.Metadata["fixed"]} {head.Headers.ContentType}").Order());
    }

    [Fact]
    public async Task A_write_that_fails_is_tried_again_under_the_same_name()
    {
        var failures = new Times(3);
        await using var s3 = ScriptedServer.Proxy(
            minio.Url, exchange => exchange.Request.Operation == "PutObject" && failures.Take() ? exchange.ReplyAsync(Reply.S3Error(403, "InvalidAccessKeyId")) : null);
        UseS3(s3.Url);
        Use("Key: '{$batch}.jsonl.zst', Batch: {}, MaxAttempts: 1");
        await _queue.SendAsync(Enumerable.Range(0, 100).Select(n => Json(new { n })));

        await RunAsync("run --until-empty");

        var paths = s3.Requests.Where(request => request.Operation == "PutObject").Select(request => request.Path).ToList();
        Assert.Equal(Enumerable.Repeat($"/{_bucket}/{Assert.Single(await _bucket.KeysAsync())}", 4), paths);
    }

    [Fact]
    public async Task SIGTERM_writes_the_open_batch()
    {
        Use("Key: '{$batch}.jsonl', Batch: { MaxAge: 1h, MaxMessages: 10 }, PollWait: 1s");
        await using var worker = Executable.Start(Variables);
        await worker.Port().UrlAsync();
        await _queue.SendAsync(Enumerable.Range(0, 15).Select(n => Json(new { n })));
        await Eventually.True(async () => await _queue.CountAsync() == (0, 5) && OperationsPort.Value(await worker.Port().ScrapeAsync(), "transfer_batch_held_messages") == 5);
        var scrape = await worker.Port().ScrapeAsync();

        await worker.SignalAsync("TERM");

        Assert.Equal((0, 2, true), (await worker.WaitAsync(), (await _bucket.KeysAsync()).Count, await _queue.IsEmptyAsync()));
        string[] metrics = ["transfer_batches_open", "transfer_batch_rows_sum", "transfer_batch_size_bytes_count", "transfer_batches_total"];
        Assert.Equal([1, 10, 1, 1], metrics.Select(name => OperationsPort.Value(scrape, name)));
    }

    [Fact]
    public async Task Folders_work_and_an_archive_of_them_can_be_sent_again()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: '{$batch}.jsonl.zst', Batch: { MaxAge: 1h }");
        await RunAsync("send --route r", input: string.Join('\n', Enumerable.Range(0, 300).Select(n => Json(new { n }))));
        await RunAsync("run --until-empty");
        var batch = Folder[$"store/{Assert.Single(StoredFiles, key => !key.StartsWith('.'))}"];

        Assert.Contains("Sent 300 messages", await RunAsync($"send --route r {batch}"));
        Assert.Contains("cut short", await RunAsync($"send --route r {Folder.Write("cut.jsonl.zst", File.ReadAllBytes(batch)[..^9])}", status: 2));
        Assert.Contains("not compressed as its name says", await RunAsync($"send --route r {Folder.Write("plain.jsonl.gz", "{\"a\":\"not gzip\"}")}", status: 2));
        Assert.Contains("a line of", await RunAsync($"check --route r --message {batch}"));
    }

    [Theory]
    [InlineData("Key: '{a}.jsonl', Batch: { MaxAge: 5s }", "With Batch it needs {$batch}")]
    [InlineData("Key: '{$batch}.jsonl'", "only with Batch")]
    [InlineData("Key: '{$batch|lower}.jsonl', Batch: {}", "takes no filter")]
    [InlineData("Key: '{$batch}.{p}', Batch: {}", "Its ending chooses the compression")]
    [InlineData("Key: '{$batch}.zstd', Batch: {}", "Its ending chooses the compression")]
    [InlineData("Key: '{p|optional}-{$batch}.gz', Batch: {}", "Put it in an earlier segment")]
    [InlineData("Key: '{$batch}', Batch: { MaxAges: 5s }", "MaxAge")]
    [InlineData("Key: '{a|slug}/{$batch}', Batch: {}, Metadata: { a: '{a}' }", "Metadata (line 2): {a} could differ within a batch")]
    [InlineData("Key: '{$batch}', Batch: {}, Tags: { id: 'x{$id}' }", "{$id} could differ within a batch")]
    [InlineData("Queue: ./q.fifo, Key: '{$batch}', Batch: {}", "A FIFO queue gives no more of a group")]
    [InlineData("Key: '{$batch}', Batch: {}", "Each route with Batch needs", "MemoryBudget: 10MiB\nPartSize: 5MiB")]
    public async Task A_config_that_cannot_work_is_refused_with_its_reason(string route, string reason, string rest = "")
    {
        ConfigureRoute($"Action: archive, Destination: ./store, {route}", rest);

        Assert.Contains(reason, await RunAsync("check", status: 2));
    }

    [Fact]
    public void A_line_is_the_JSON_that_a_writer_gives_without_indentation() => Assert.All(Enumerable.Range(0, 500), seed =>
    {
        var random = new Random(seed);
        var value = Enumerable.Range(0, 5).ToDictionary(i => $"{i}{Text()}", _ => new[] { Text(), Text() });
        var pretty = JsonSerializer.SerializeToUtf8Bytes(value, Indented);

        var length = JsonLine.Write(pretty, pretty);

        Assert.Equal(JsonSerializer.SerializeToUtf8Bytes(value, Relaxed), pretty[..length]);

        string Text() => new(random.GetItems<char>("\\\" \t\n{a", random.Next(6)));
    });

    private void Use(string route, string rest = "") =>
        ConfigureRoute($"Queue: '{_queue}', DeadLetterQueue: '{_dead}', Action: archive, Destination: 's3://{_bucket}', {route}", rest);
}
