using System.Text;
using Storage.Core.Keys;
using TransferWorker.Messages;

namespace TransferWorker.Tests.Listings;

public sealed class ForEachTests(MinioServer minio, SqsServer sqs) : ListingRig(minio, sqs)
{
    private const string Photos = "Action: transfer, ForEach: images, Key: '{listingId}/{$index}-{$name}'";

    [Fact]
    public async Task Objects_and_strings_are_items_and_a_bad_one_does_not_stop_the_others()
    {
        Use(Photos);
        object[] images = [new { url = UrlOf(10, "a.bin") }, new { url = $"{Web.Url}/gone?token=secret" }, new { other = 1 }, 7, "https://elsewhere.invalid/x", UrlOf(20, "b.bin")];
        await Queue.SendAsync(Bodies.Sns(Json(new { images, listingId = "A1" })));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Equal(["A1/0-a.bin", "A1/5-b.bin"], await Bucket.KeysAsync());
        Assert.Equal(20, (await Bucket.BytesAsync("A1/5-b.bin")).Length);
        Assert.Contains("4 of 6 items failed", Assert.Single(await ReasonsAsync()));
        Assert.Equal([1, 2, 3, 4], LogLines.Events(output.Split('\n'), "ItemFailed").Select(line => line.GetProperty("index").GetInt32()).Order());
        Assert.DoesNotContain("secret", output);
    }

    [Fact]
    public async Task Items_run_side_by_side()
    {
        using var arrived = new CountdownEvent(4);
        await using var host = new ScriptedServer(async exchange =>
        {
            arrived.Signal();
            await Eventually.True(() => arrived.IsSet);
            await exchange.ReplyAsync(200, "x");
        });
        Use(Photos, $"Sources: {{ s: {{ Prefix: '{host.Url}/' }} }}");
        await Queue.SendAsync(Listing(Enumerable.Range(0, 4).Select(n => $"{host.Url}/{n}")));

        await RunAsync("run --until-empty");

        Assert.Equal(4, (await Bucket.KeysAsync()).Count);
    }

    [Fact]
    public async Task Another_attempt_fetches_only_what_is_missing_and_its_event_has_it_all()
    {
        var failures = 4;
        await using var host = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request.Has("flaky") && failures-- > 0 ? 500 : 200, "x"));
        Use($"{Photos}, Notify: {{ Queue: '{Events}' }}", $"Sources: {{ s: {{ Prefix: '{host.Url}/' }} }}");
        await Queue.SendAsync(Listing($"{host.Url}/a", $"{host.Url}/flaky", $"{host.Url}/b"));

        Assert.Contains("WillRetry", await RunAsync("run --until-empty"));

        Assert.Equal(["/a", "/b"], host.Requests.Select(request => request.Path).Where(path => path != "/flaky").Order());
        var data = Assert.Single(await EventsAsync())["data"]!;
        Assert.Equal(["A1/0-a", "A1/1-flaky", "A1/2-b"], data["objects"]!.AsArray().Select(stored => (string)stored!["key"]!));
        Assert.Empty(data["failures"]!.AsArray());
    }

    [Fact]
    public async Task A_host_that_is_down_keeps_back_only_its_own_items()
    {
        Use($"{Photos}, RetryFor: 2s, MaxAttempts: 2", $"Sources: {{ web: {{ Prefix: '{Web.Url}/' }}, down: {{ Prefix: '{TestEnvironment.DeadUrl}/' }} }}");
        await Queue.SendAsync(Listing([.. Enumerable.Range(0, 80).Select(n => $"{TestEnvironment.DeadUrl}/{n}"), UrlOf(1, "last")]));

        await RunAsync("run --until-empty", status: 1);

        Assert.Equal(["A1/80-last"], await Bucket.KeysAsync());
        Assert.Single(Web.Requests);
        Assert.Contains("80 of 81 items failed", Assert.Single(await ReasonsAsync()));
    }

    [Theory]
    [InlineData("Action: transfer, ForEach: images, Key: '{$name}'")]
    [InlineData("Action: archive, ForEach: images, Key: '{listingId}'")]
    public async Task Two_items_with_one_key_collide(string route)
    {
        Use(route);

        await FailsAsync("Permanent message/collision", Listing(UrlOf(1, "a"), UrlOf(2, "a")));

        Assert.Single(await Bucket.KeysAsync());
    }

    [Theory]
    [InlineData("images", """{"Images":["a",{"b":1}]}""")]
    [InlineData("'{data.files}'", """{"data":{"files":[ "a" , {"b":1} ]}}""")]
    [InlineData("data.files", """{"data":"{\"files\":[\"a\",{\"b\":1}]}"}""")]
    [InlineData("data.files", """{"data.files":["a",{"b":1}]}""")]
    [InlineData("images", """{"images":"[\"a\",{\"b\":1}]"}""")]
    [InlineData("$body", "\uFEFF [\"a\",{\"b\":1}]\r\n")]
    public async Task The_array_is_found_as_a_template_finds_a_field(string path, string body)
    {
        ConfigureRoute($"Action: archive, ForEach: {path}, Destination: store, Key: '{{$index}}.json'");

        await ProcessAsync(body);

        Assert.Equal(["\"a\"", """{"b":1}"""], StoredFiles.Select(key => File.ReadAllText(Folder[$"store/{key}"])));
    }

    [Theory]
    [InlineData("{}", "has no field images")]
    [InlineData("""{"images":null}""", "not an array")]
    [InlineData("""{"images":{"url":"x"}}""", "not an array")]
    [InlineData("""{"images":"[1,"}""", "not an array")]
    [InlineData("""{"images":""}""", "not an array")]
    [InlineData("""{"images":[]""", "not valid JSON")]
    public async Task A_message_without_its_list_is_never_taken_for_an_empty_one(string body, string detail)
    {
        Use(Photos);

        Assert.Contains(detail, (await FailsAsync("Permanent message/bad_message", body)).Detail);
    }

    [Fact]
    public async Task A_list_past_the_limit_is_refused_before_any_work()
    {
        Use("Action: archive, ForEach: $body, Key: '{$index}'");

        var failure = await FailsAsync("Permanent message/too_large", Json(new int[ListField.MaxElements + 1]));

        Assert.Contains("20000 items", failure.Detail);
        Assert.Empty(await Bucket.KeysAsync());
    }

    [Fact]
    public void The_items_of_a_list_read_their_message_once()
    {
        var (template, memo) = (new TextTemplate("{id}/{gone|default:x}/{$index}-{$item.n}"), new TemplateMemo());

        Assert.Equal("A/x/0-1", Render("""{"id":"A"}""", 0, """{"n":1}"""));
        Assert.Equal("A/x/1-2", Render("is not read again", 1, """{"N":2}"""));

        string? Render(string json, int index, string item)
        {
            template.TryRender(new() { Json = Encoding.UTF8.GetBytes(json), Item = Encoding.UTF8.GetBytes(item), Index = index, Memo = memo }, out var text, out _);
            return text;
        }
    }

    [Fact]
    public async Task Each_element_is_a_row_of_its_own_partition_and_a_bad_one_makes_a_dead_letter_after_the_rest_is_stored()
    {
        Use($"Action: archive, ForEach: rows, Key: 'p={{$item.p}}/{{$batch}}.jsonl.gz', Batch: {{ MaxMessages: 3000, Line: envelope }}, Notify: {{ Queue: '{Events}' }}");
        var withBadRow = """{"rows":[{"n":-1},{"p":0,""" + "\n" + """ "n":20000}]}""";
        await Queue.SendAsync(Json(new { rows = Enumerable.Range(0, 20_000).Select(n => new { p = n % 3, n }) }));
        await Queue.SendAsync("""{"rows":[]}""", withBadRow);

        await RunAsync("run --until-empty", status: 1);

        var found = await DuckDb.QueryAsync(Bucket, "", "SELECT body.n, p, index FROM read_json('*/*', hive_partitioning = true) ORDER BY body.n");
        Assert.Equal([.. Enumerable.Range(0, 20_000).Select(n => $"{n},{n % 3},{n}"), "20000,0,1"], found);
        Assert.Equal(withBadRow, Assert.Single(await Dead.DrainAsync()).Body);
        var events = (await EventsAsync()).ToLookup(told => (string)told["type"]!, told => told["data"]!);
        Assert.Equal(await Bucket.KeysAsync(), events["transfer.stored"].Select(data => (string)data["objects"]![0]!["key"]!).Order(StringComparer.Ordinal));
        Assert.Equal((20_001, 3000), (events["transfer.stored"].Sum(data => (int)data["rows"]!), events["transfer.stored"].Max(data => (int)data["rows"]!)));
        Assert.Contains("1 of 2 items failed, such as item 0", (string)Assert.Single(events["transfer.failed"])["failures"]![0]!["detail"]!);
    }

    [Fact]
    public async Task Equal_elements_in_several_batches_do_not_replace_each_other()
    {
        Use("Action: archive, ForEach: $body, Key: '{$batch}.jsonl', Batch: { MaxMessages: 2 }");
        await Queue.SendAsync("[1,1,1,1,1,1]");

        await RunAsync("run --until-empty");

        Assert.Equal(["1\n1\n", "1\n1\n", "1\n1\n"], await Task.WhenAll((await Bucket.KeysAsync()).Select(Bucket.TextAsync)));
    }

    [Fact]
    public async Task An_item_may_be_a_folder()
    {
        Folder.Write("in/a/1.txt", "1");
        Folder.Write("in/b/2.txt", "2");
        Use("Action: transfer, ForEach: images, Key: '{$index}/{$relative}'");

        await ProcessAsync(Listing($"file://{Folder["in/a"]}/", $"file://{Folder["in/b"]}/"));

        Assert.Equal(["0/1.txt", "1/2.txt"], await Bucket.KeysAsync());
    }

    [Fact]
    public async Task NotFound_drop_passes_over_a_file_that_is_gone_but_not_a_bucket()
    {
        Use($"{Photos}, NotFound: drop, Notify: {{ Queue: '{Events}', On: stored }}", $"Sources: {{ web: {{ Prefix: '{Web.Url}/' }}, s3: {{ Prefix: 's3://' }} }}");
        await Queue.SendAsync(Listing($"{Web.Url}/gone?sig=1", UrlOf(1, "a"), $"s3://{Bucket}/gone"), Listing("s3://no-such-bucket/a"));

        await RunAsync("run --until-empty", status: 1);

        Assert.Equal(["A1/1-a"], await Bucket.KeysAsync());
        Assert.Contains("no-such-bucket", Assert.Single(await ReasonsAsync()));
        AssertJson($$"""[{"index":0,"source":"{{Web.Url}}/gone"},{"index":2,"source":"s3://{{Bucket}}/gone"}]""", Assert.Single(await EventsAsync())["data"]!["dropped"]);
    }
}
