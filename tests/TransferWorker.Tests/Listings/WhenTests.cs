using System.Text;
using TransferWorker.Actions.Choosing;
using TransferWorker.Hosting;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Queues.Sqs;

namespace TransferWorker.Tests.Listings;

public sealed class WhenTests(MinioServer minio, SqsServer sqs) : ListingRig(minio, sqs)
{
    [Theory]
    [InlineData("{ type: listing }", """{"Type":"listing"}""", true)]
    [InlineData("{ type: listing }", """{"type":"Listing"}""", false)]
    [InlineData("{ 'type|lower': listing }", """{"type":"Listing"}""", true)]
    [InlineData("{ type: listing }", """{"type":"listings"}""", false)]
    [InlineData("{ type: listing }", """{"type":"listing""", false)]
    [InlineData("{ type: [a, b], n: 1, ok: true }", """{"type":"b","n":1,"ok":true}""", true)]
    [InlineData("{ type: [a, b], n: 1 }", """{"type":"b","n":2}""", false)]
    [InlineData("{ a: { b: 'x,y' } }", """{"a":{"b":"x,y"}}""", true)]
    [InlineData("{ a.b: x }", """{"a":"{\"b\":\"x\"}"}""", true)]
    [InlineData("{ a: '*' }", """{"a":null}""", false)]
    [InlineData("{ a: 'x?' }", """{"a":"xy"}""", false)]
    [InlineData("{ a: 'x\\*?' }", """{"a":"x\\y?"}""", true)]
    [InlineData("{ $attr.tenant: 'acme-*' }", "text", true)]
    [InlineData("{ a: 'ab*b*ba' }", """{"a":"abba"}""", false)]
    [InlineData("{ a: 'ab*b*ba' }", """{"a":"abbba"}""", true)]
    [InlineData("{ $body: 'ping*' }", "ping 1", true)]
    public void A_message_matches_if_every_field_has_one_of_its_values(string when, string body, bool matches)
    {
        var (filter, message) = (Parse(when), Unwrap(body));

        Assert.Equal(matches, filter.Matches(message));
    }

    [Fact]
    public void Matching_allocates_nothing()
    {
        var filter = Parse("{ type: [a, 'list*'], $attr.tenant: 'acme-*', long: '*end' }");
        var message = Unwrap(Json(new { type = "listing", @long = new string('x', 2000) + "end" }));

        Assert.True(filter.Matches(message));
        Assert.Equal(0, Allocation.OfThousand(() => filter.Matches(message)));
    }

    [Fact]
    public async Task Every_route_that_matches_runs_and_the_rest_goes_to_otherwise()
    {
        var payloads = await Minio.CreateBucketAsync();
        await payloads.PutAsync("p", """{"type":"listing","n":5}"""u8.ToArray());
        UseRoutes(
            "a: { When: { type: listing }, ARCHIVE, Key: 'a/{n}' }",
            "b: { When: { $envelope.TopicArn: '*:topic' }, ARCHIVE, Key: 'b/{n}' }",
            "all: { ARCHIVE, Key: 'all/{$batch}.jsonl', Batch: {} }",
            "noise: { When: { type: heartbeat }, Action: drop }",
            "rest: { When: otherwise, ARCHIVE, Key: 'rest/{n}' }");
        await Queue.SendAsync(Message("listing", 1), Bodies.Sns(Message("listing", 2)), Message("heartbeat", 3), Message("new", 4), Bodies.LargePayload(payloads, "p"), """{"Event":"s3:TestEvent"}""");

        await RunAsync("run --until-empty");

        var keys = (await Bucket.KeysAsync()).ToLookup(key => key.StartsWith("all/", StringComparison.Ordinal));
        Assert.Equal(["a/1", "a/2", "a/5", "b/2", "rest/4"], keys[false]);
        Assert.Equal(5, (await Bucket.TextAsync(Assert.Single(keys[true]))).Count('\n'));
        Assert.True(await Queue.IsEmptyAsync());
    }

    [Fact]
    public async Task Otherwise_does_not_drop_a_message_whose_fields_cannot_be_read()
    {
        UseRoutes($"a: {{ When: {{ type: x }}, ARCHIVE, Key: a, DeadLetterQueue: '{Dead}' }}", "ping: { When: { $body: ping }, Action: drop }", "rest: { When: otherwise, Action: drop }");
        string[] damaged = ["""[{"type":"x"}]""", "eyJ0eXBlIjoieCJ9", """{"type":"x","l":[1,],}"""];
        await Queue.SendAsync([.. damaged, "ping", " \r\n" + Message("y", 1), Bodies.Sns(Message("y", 2))]);

        await RunAsync("run --until-empty", status: 1);

        var letters = await Dead.DrainAsync();
        Assert.Equal(damaged, letters.Select(letter => letter.Body).Order(StringComparer.Ordinal));
        Assert.All(letters, letter => Assert.Contains("not a valid JSON object", letter.MessageAttributes["transfer.error"].StringValue));
        Assert.True(await Queue.IsEmptyAsync());
    }

    [Theory]
    [InlineData("https://vpce-1.sqs.eu-west-1.vpce.amazonaws.com/123456789012/q", true)]
    [InlineData("https://eu-west-1.queue.amazonaws.com/123456789012/q", true)]
    [InlineData("http://proxy.example/123456789012/q", true)]
    [InlineData("https://sqs.eu-west-2.amazonaws.com/123456789012/q", false)]
    [InlineData("https://sqs.eu-west-1.amazonaws.com/210987654321/q", false)]
    public void A_queue_is_known_under_another_host(string other, bool mayBe) =>
        Assert.Equal(mayBe, new SqsQueueLocation("https://sqs.eu-west-1.amazonaws.com/123456789012/q").MayBe(new SqsQueueLocation(other)));

    [Theory]
    [InlineData("'{id}/{$index}'", "'{id}/t.webp'", true)]
    [InlineData("'{id}'", "'t/{$item.id}.webp'", true)]
    [InlineData("'{$url|sha256}'", "'t/{$stem}.webp'", false)]
    public void A_key_that_all_items_share_is_warned_of(string key, string ofRendition, bool warns)
    {
        ConfigureRoute($"Action: transfer, ForEach: l, Destination: ./s, Key: {key}, Renditions: {{ t: {{ Width: 9, Key: {ofRendition} }} }}", Sources);

        Assert.Equal(warns, SettingsLoader.Load(null, Variables).Warnings.Any(warning => warning.Contains("the same for all items")));
    }

    [Fact]
    public async Task Each_route_that_fails_writes_its_own_letter_and_redrive_takes_the_unmatched_too()
    {
        UseRoutes($"a: {{ When: {{ type: x }}, ARCHIVE, Key: 'a/{{n}}', DeadLetterQueue: '{Dead}' }}", "b: { When: { type: x }, ARCHIVE, Key: 'b/{missing}' }");
        await Queue.SendAsync(Message("x", 1), Message("y", 2));

        await RunAsync("run --until-empty", status: 1);
        var report = await RunAsync("redrive --route b --dry-run");

        Assert.Equal(["a/1"], await Bucket.KeysAsync());
        Assert.Contains("message/unmatched", report);
        Assert.Collection(
            await ReasonsAsync(),
            reason => Assert.StartsWith("message/bad_message on route b: ", reason),
            reason => Assert.StartsWith($"message/unmatched on route queue/{Path.GetFileName(Queue.Url)}: No route's When matches the message, going by type.", reason));
    }

    [Fact]
    public async Task A_paused_route_does_not_stop_the_others_or_make_them_repeat_their_work()
    {
        var late = $"late{Guid.NewGuid():N}";
        UseRoutes("LogLevel: debug", "well: { When: { type: [well, both] }, ARCHIVE, Key: '{n}' }", $"ill: {{ When: {{ type: [ill, both] }}, Action: archive, Destination: 's3://{late}', Key: '{{n}}' }}");
        await Queue.SendAsync(Enumerable.Range(0, 600).Select(n => Message(n < 500 ? "ill" : n < 550 ? "both" : "well", n)));
        var worker = Start("run");

        await Eventually.True(async () => (await Bucket.KeysAsync()).Count == 100);
        await Eventually.True(async () => await Queue.CountAsync() == (0, 550));
        await Bucket.Sdk.PutBucketAsync(late);
        await Eventually.True(Queue.IsEmptyAsync);

        Assert.Equal(550, (await new TestBucket(Bucket.Sdk, late).KeysAsync()).Count);
        Assert.Equal(100, LogLines.Events(worker.Output.Split('\n'), "Completed").Count(line => line.GetProperty("route").GetString() == "well"));
    }

    [Fact]
    public async Task Check_shows_which_routes_match()
    {
        UseRoutes($"a: {{ When: {{ type: x }}, ARCHIVE, ForEach: l, Key: '{{$item}}', Notify: {{ Queue: '{Events}', Fields: {{ t: '{{type}}' }} }} }}", "noise: { When: { type: 'x*' }, Action: drop }");

        var output = await RunAsync($"check --message {Folder.Write("m.jsonl", """{"type":"x","l":["p","q"]}""" + "\n" + Message("y", 1))}", status: 1);

        Assert.Contains("ok    message 1: matches a, noise", output);
        Assert.Contains($"ok    message 1, a: s3://{Bucket}/p; s3://{Bucket}/q; an event with t=x", output);
        Assert.Contains("ok    message 1, noise: would be dropped", output);
        Assert.Contains("FAIL  message 2: No route's When matches", output);
        Assert.Contains("a events: ", output);
        Assert.Empty(await EventsAsync());
    }

    [Theory]
    [InlineData("differ in VisibilityTimeout", "a: { ARCHIVE, Key: a, VisibilityTimeout: 30s }", "b: { ARCHIVE, Key: b, VisibilityTimeout: 1m }")]
    [InlineData("differ in Decode", "a: { ARCHIVE, Key: a, Decode: gzip }", "b: { ARCHIVE, Key: b, Decode: base64 }")]
    [InlineData("differ in DeadLetterQueue", "a: { ARCHIVE, Key: a, DeadLetterQueue: ./a }", "b: { ARCHIVE, Key: b, DeadLetterQueue: ./b }")]
    [InlineData("would delete every message", "a: { Action: drop }")]
    [InlineData("or the word otherwise", "a: { Action: drop, When: else }")]
    [InlineData("Give it a value", "a: { Action: drop, When: { type: [] } }")]
    [InlineData("write a route for each", "a: { Action: drop, When: [{ a: 1 }, { b: 2 }] }")]
    [InlineData("When reads the message", "a: { Action: drop, When: { $name: x } }")]
    [InlineData("stores nothing. Remove ForEach", "a: { Action: drop, When: otherwise, ForEach: x }")]
    [InlineData("only with ForEach", "a: { ARCHIVE, Key: '{$index}' }")]
    [InlineData("Add 'Per: file'", "a: { ARCHIVE, Key: a, ForEach: x, Notify: { Queue: ./e, Fields: { a: '{$item}' } } }")]
    [InlineData("never shows a URL's query", "a: { ARCHIVE, Key: a, Notify: { Queue: ./e, Per: file, Fields: { a: '{$url}' } } }")]
    [InlineData("would come back to it", "a: { ARCHIVE, Key: a, Notify: { Queue: QUEUE } }")]
    [InlineData("would come back to it", "a: { ARCHIVE, Key: a, When: { type: 'transfer.*' }, Notify: { Queue: QUEUE } }")]
    [InlineData("would come back to it", "a: { ARCHIVE, Key: a, When: otherwise, Notify: { Queue: QUEUE } }")]
    [InlineData("would come back to it", "a: { ARCHIVE, Key: a, Notify: { Queue: ./e } }", "b: { Queue: ./e, ARCHIVE, Key: b, Notify: { Queue: QUEUE } }")]
    [InlineData("would show the URL's query", "a: { Action: transfer, Destination: ./s, Key: '{$url|slug}', Notify: { Queue: ./e } }")]
    [InlineData("redrive would feed them back", "a: { ARCHIVE, Key: a, DeadLetterQueue: ./e, Notify: { Queue: ./e } }")]
    [InlineData("would come back to it", "a: { ARCHIVE, Key: a, Notify: { Queue: ALIAS } }")]
    [InlineData("one queue under two URLs", "a: { ARCHIVE, Key: a }", "b: { Queue: ALIAS, When: otherwise, Action: drop }")]
    [InlineData("would be dropped by b", "a: { ARCHIVE, Key: a, When: { type: x }, Notify: { Queue: QUEUE } }", "b: { When: otherwise, Action: drop }")]
    [InlineData("It is empty", "a: { ARCHIVE, Key: a, When: {} }")]
    [InlineData("can never match", "a: { Action: drop, When: { 'type|lower': Listing } }")]
    [InlineData("on one line", "a: { Action: webhook, Destination: 'https://a.example/', Secret: \"whsec_hunter2A\\nAAAA\" }")]
    [InlineData("use Secret", "a: { Action: webhook, Destination: 'https://a.example/', SecretFile: whsec_hunter2A }")]
    [InlineData("It takes no template", "a: { Action: webhook, Destination: 'https://a.example/{x}', Secret: whsec_AAAA }")]
    [InlineData("Secret or SecretFile is required", "a: { Action: webhook, Destination: 'https://a.example/' }")]
    [InlineData("each as whsec_ and base64", "a: { Action: webhook, Destination: 'https://a.example/', Secret: 'hunter2!' }")]
    public async Task A_config_that_could_not_work_is_refused(string problem, params string[] routes)
    {
        UseRoutes(routes);

        var output = await RunAsync("check", status: 2);

        Assert.Contains(problem, output);
        Assert.DoesNotContain("hunter2", output);
    }

    [Fact]
    public async Task Events_may_share_the_queue_of_a_route_that_they_do_not_match()
    {
        UseRoutes("a: { When: { type: x }, ARCHIVE, Key: a, Notify: { Queue: QUEUE } }", "b: { When: { type: transfer.stored }, ARCHIVE, Key: 'told/{data.objects[0].key}' }");
        await Queue.SendAsync(Message("x", 1));

        await RunAsync("run --until-empty");

        Assert.Equal(["a", "told/a"], await Bucket.KeysAsync());
    }

    private static string Message(string type, int n) => Json(new { type, n });

    private static MessageContent Unwrap(string body)
    {
        var content = new MessageContent();
        content.Load(new QueueMessage(MessageFields.Pack(body, MessageAttribute.Text("Tenant", "acme-1"))) { Id = "id" });
        Envelopes.Open(content);
        return content;
    }

    private MessageFilter Parse(string when)
    {
        ConfigureRoute($"Action: drop, When: {when}");
        return SettingsLoader.Load(null, Variables).Routes[0].When!;
    }

    /// <summary>Each route reads the one queue unless it names another. A line without braces is a setting at the top.</summary>
    private void UseRoutes(params string[] lines)
    {
        var config = new StringBuilder("Sources: { s3: { Prefix: 's3://' } }\n").AppendJoin('\n', lines.Where(line => !line.Contains('{'))).Append("\nRoutes:\n");
        foreach (var route in lines.Where(line => line.Contains('{')))
        {
            config.Append("  ").AppendLine(route[1..].StartsWith(": { Queue:", StringComparison.Ordinal) ? route : route.Insert(route.IndexOf('{') + 1, " Queue: QUEUE,"));
        }

        config.Replace("ALIAS", $"'{new UriBuilder(Queue.Url) { Host = "localhost" }}'");
        Configure(config.Replace("ARCHIVE", $"Action: archive, Destination: 's3://{Bucket}'").Replace("QUEUE", $"'{Queue}'").ToString());
    }
}
