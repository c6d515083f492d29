using System.Net;
using System.Text.Json.Nodes;

namespace TransferWorker.Tests.Listings;

public sealed class NotifyTests(MinioServer minio, SqsServer sqs) : ListingRig(minio, sqs)
{
    private const string Files = "Action: transfer, ForEach: images, Key: '{listingId}/{$name}'";

    private string Notify => $"Notify: {{ Queue: '{Events}', Fields: {{ listing: '{{listingId}}' }} }}";

    [Fact]
    public async Task An_event_lists_what_was_stored_and_what_failed_without_any_query()
    {
        Use($"{Files}, Notify: {{ Queue: '{Events}', Fields: {{ first: 'see {{images[0].url}}', text: 'é \"😀' }} }}");
        await Queue.SendAsync(Listing(UrlOf(10, "a%20b.pdf?sig=secret"), $"{Web.Url}/gone?sig=secret"));

        await RunAsync("run --until-empty", status: 1);

        var (told, letter) = (Assert.Single(await EventsAsync()), Assert.Single(await Dead.DrainAsync()));
        Assert.Equal(["specversion", "id", "source", "type", "time", "data"], told.AsObject().Select(member => member.Key));
        Assert.Equal(("1.0", "transfer-worker/r", "transfer.failed"), ((string)told["specversion"]!, (string)told["source"]!, (string)told["type"]!));
        Assert.Contains("sig=secret", letter.Body);
        AssertJson(
            $$"""
            {"message": "{{told["data"]!["message"]}}", "fields": {"first": "see {{UrlOf(10, "a%20b.pdf")}}", "text": "é \"😀"},
             "objects": [{"index": 0, "source": "{{UrlOf(10, "a%20b.pdf")}}", "bucket": "{{Bucket}}", "key": "A1/a b.pdf", "outcome": "stored", "size": 10, "contentType": "application/pdf"}],
             "failures": [{"index": 1, "source": "{{Web.Url}}/gone", "failure": "source/not_found", "detail": "{{Web.Url}}/gone answered HTTP 404."}]}
            """,
            told["data"]);
    }

    [Fact]
    public async Task A_redelivery_that_skips_its_objects_sends_the_same_event()
    {
        var photo = new Uri(Path.Join(TestEnvironment.Root, "src/TransferWorker/Cli/sunset.png"));
        ConfigureRoute(
            $"Queue: queue, {Files}, Destination: 's3://{Bucket}', IfExists: skip, Renditions: {{ thumb: {{ Width: 60, Height: 40, Fit: cover, Key: 't/{{$index}}.webp' }} }}, {Notify}",
            $"Sources: {{ s: {{ Prefix: '{new Uri(photo, ".")}' }} }}");
        await RunAsync("send --route r", input: Listing(photo.AbsoluteUri));
        var file = Assert.Single(Directory.GetFiles(Folder["queue"], "*.msg"));
        var message = await File.ReadAllBytesAsync(file);

        await RunAsync("run --until-empty");
        var first = Assert.Single(await EventsAsync());
        await File.WriteAllBytesAsync(file, message);
        await RunAsync("run --until-empty");
        var second = Assert.Single(await EventsAsync());

        var thumb = first["data"]!["objects"]![1]!;
        Assert.Equal(("thumb", 60, 40, "image/webp"), ((string)thumb["rendition"]!, (int)thumb["width"]!, (int)thumb["height"]!, (string)thumb["contentType"]!));
        Assert.Equal((await Bucket.BytesAsync("t/0.webp")).Length, (int)thumb["size"]!);
        Assert.Equal((string)first["id"]!, (string)second["id"]!);
        AssertJson(first["data"]!.ToJsonString().Replace("\"stored\"", "\"skipped\""), second["data"]);
    }

    [Fact]
    public async Task An_empty_list_has_an_event_and_a_message_that_asks_for_nothing_has_none()
    {
        Use($"{Files}, {Notify}");
        await Queue.SendAsync(Listing(), """{"Event":"s3:TestEvent"}""");

        await RunAsync("run --until-empty");

        var told = Assert.Single(await EventsAsync());
        Assert.Equal(("transfer.stored", "A1", 0), ((string)told["type"]!, (string)told["data"]!["fields"]!["listing"]!, told["data"]!["objects"]!.AsArray().Count));
    }

    [Fact]
    public async Task A_message_whose_fields_have_no_value_stores_nothing_and_is_announced_as_failed()
    {
        Use($"{Files}, Notify: {{ Queue: '{Events}', Fields: {{ a: '{{listingId}}', b: '{{missing}}' }} }}");
        await Queue.SendAsync(Listing(UrlOf(1, "a")), "not JSON");

        await RunAsync("run --until-empty", status: 1);

        Assert.Empty(Web.Requests);
        var events = await EventsAsync();
        Assert.Equal(["{\"a\":\"A1\"}", "{}"], events.Select(told => told["data"]!["fields"]!.ToJsonString()).Order(StringComparer.Ordinal));
        Assert.All(events, told => Assert.Equal("message/bad_message", (string)Assert.Single(told["data"]!["failures"]!.AsArray())!["failure"]!));
    }

    [Fact]
    public async Task A_file_whose_fields_have_no_value_is_not_stored_and_check_says_so()
    {
        Use($"{Files}, Notify: {{ Queue: '{Events}', Per: file, Fields: {{ tag: '{{$item.tag}}' }} }}");
        object[] images = [new { url = UrlOf(1, "a"), tag = "x" }, new { url = UrlOf(1, "b") }];
        var message = Json(new { images, listingId = "A1" });
        await Queue.SendAsync(message);

        var preview = await RunAsync($"check --message {Folder.Write("m.json", message)}", status: 1);
        await RunAsync("run --until-empty", status: 1);

        Assert.Matches("FAIL  message 1: .*Notify.Fields.tag", preview);
        Assert.Equal(["A1/a"], await Bucket.KeysAsync());
        Assert.Contains("Notify.Fields.tag", Assert.Single(await ReasonsAsync()));
    }

    [Fact]
    public async Task Per_file_gives_each_file_an_event_of_its_own()
    {
        Use($"{Files}, Notify: {{ Queue: '{Events}', Per: file, Fields: {{ at: '{{$index}}-{{$name}}' }} }}");
        await Queue.SendAsync(Listing([.. Enumerable.Range(0, 400).Select(n => UrlOf(1, $"f{n}")), $"{Web.Url}/gone"]));

        await RunAsync("run --until-empty", status: 1);

        var events = await EventsAsync();
        string[] expected = [.. Enumerable.Range(0, 400).Select(n => $"transfer.stored {n}-f{n} 1 0"), "transfer.failed 400-gone 0 1"];
        Assert.Equal(expected.Order(), events.Select(told => $"{told["type"]} {told["data"]!["fields"]!["at"]} {Count(told, "objects")} {Count(told, "failures")}").Order());
        Assert.Equal(401, events.DistinctBy(told => (string)told["id"]!).Count());
    }

    [Theory]
    [InlineData(1500, 262_144)]
    [InlineData(2500, 262_144)]
    [InlineData(20, 1024)]
    public async Task A_list_too_long_for_its_queue_gives_totals(int items, int maxSize)
    {
        Events = await Sqs.CreateQueueAsync(attributes: new() { ["MaximumMessageSize"] = $"{maxSize}" });
        ConfigureRoute($"Queue: queue, Action: archive, ForEach: l, Destination: 's3://{Bucket}', Key: '{new string('k', 100)}/{{$index}}', Notify: {{ Queue: '{Events}' }}");
        await RunAsync("send --route r", input: Json(new { l = Enumerable.Repeat(10, items) }));

        await RunAsync("run --until-empty");

        var data = Assert.Single(await EventsAsync())["data"]!;
        Assert.True((bool)data["truncated"]!);
        AssertJson($$"""{"objects":{{items}},"bytes":{{2 * items}},"failures":0,"dropped":0}""", data["totals"]);
    }

    [Fact]
    public async Task A_run_until_empty_names_the_events_queue_that_it_gave_up_on()
    {
        Use($"{Files}, Notify: {{ Queue: '{Events}-missing' }}", $"{Sources}\nShutdownGrace: 1s");
        await Queue.SendAsync(Listing(UrlOf(1, "a")));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Contains("-missing", Assert.Single(LogLines.Events(output.Split('\n'), "NotDrained")).ToString());
        Assert.False(await Queue.IsEmptyAsync());
    }

    [Fact]
    public async Task While_the_events_queue_is_down_messages_wait_and_nothing_is_transferred_again()
    {
        var isDown = true;
        await using var proxy = ScriptedServer.Proxy(Sqs.Url, exchange => isDown ? exchange.ReplyAsync(Reply.Sqs("""{"__type":"AccessDenied"}""", 403)) : null);
        Use($"{Files}, MaxAttempts: 1, Notify: {{ Queue: '{Events.Url.Replace(Sqs.Url, proxy.Url)}' }}");
        await Queue.SendAsync([.. Enumerable.Range(0, 49).Select(n => Listing(UrlOf(1, $"{n}"))), Listing($"{Web.Url}/gone")]);
        var worker = Start("run");

        await worker.LogsAsync("EventsWaiting");
        await Eventually.True(async () => Web.Requests.Count == 50 && (await Bucket.KeysAsync()).Count == 49);
        Assert.Equal(((0, 50), (0, 0)), (await Queue.CountAsync(), await Dead.CountAsync()));
        Assert.Equal(1, OperationsPort.Value(await worker.Port.ScrapeAsync(), "transfer_route_paused"));
        var callsBefore = proxy.Requests.Count;
        isDown = false;
        await Eventually.True(Queue.IsEmptyAsync);

        Assert.Equal((50, 50, 1), (Web.Requests.Count, (await EventsAsync()).Count, (await ReasonsAsync()).Count));
        Assert.InRange(proxy.Requests.Count - callsBefore, 5, 8);
        Assert.Equal(50, OperationsPort.Value(await worker.Port.ScrapeAsync(), "transfer_events_total"));
    }

    [Theory]
    [InlineData("tuned")]
    [InlineData("sdk")]
    public async Task A_FIFO_queue_takes_events(string client)
    {
        Events = await Sqs.CreateQueueAsync(fifo: true);
        Use($"{Files}, {Notify}", $"SqsClient: {client}\n{Sources}");
        await Queue.SendAsync(Listing(), Listing());

        await RunAsync("run --until-empty");

        Assert.Equal(2, (await EventsAsync()).Count);
    }

    [Fact]
    public async Task An_upload_is_announced_before_its_reply_which_has_the_dimensions()
    {
        Configure($$"""
            Gateway: { Urls: "http://127.0.0.1:0", Clients: { c: { Token: {{GatewayClient.Token}}, Access: write, Routes: r } } }
            Routes:
              r: { Action: transfer, Destination: "s3://{{Bucket}}/in", Key: "{$name}", Notify: { Queue: "{{Events}}", Fields: { by: "{user}" } } }
            """);
        UseSqs(Sqs.Url);
        await using var worker = Executable.Start(Variables);
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        using var photo = new ByteArrayContent(await File.ReadAllBytesAsync(Path.Join(TestEnvironment.Root, "src/TransferWorker/Cli/sunset.png")));

        using var response = await http.PutAsync("/files/r/a.png?user=u1", photo);

        var data = Assert.Single(await EventsAsync())["data"]!;
        var (replied, told) = (JsonNode.Parse(await response.Content.ReadAsStringAsync())!["files"]![0]!, data["objects"]![0]!);
        Assert.Equal((HttpStatusCode.Created, "u1", "in/a.png"), (response.StatusCode, (string)data["fields"]!["by"]!, (string)told["key"]!));
        Assert.Equal(((int)told["width"]!, (int)told["height"]!), ((int)replied["width"]!, (int)replied["height"]!));

        await Sqs.Sdk.DeleteQueueAsync(Events.Url);
        using var unannounced = await http.PutAsync("/files/r/b.png?user=u1", photo);
        Assert.Equal(HttpStatusCode.ServiceUnavailable, unannounced.StatusCode);
        Assert.Contains("could not be announced", await unannounced.Content.ReadAsStringAsync());
    }

    private static int Count(JsonNode told, string list) => told["data"]![list]!.AsArray().Count;
}
