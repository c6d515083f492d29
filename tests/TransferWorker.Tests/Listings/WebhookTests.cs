using System.Text;

namespace TransferWorker.Tests.Listings;

public sealed class WebhookTests(MinioServer minio, SqsServer sqs) : ListingRig(minio, sqs)
{
    private static readonly string OldSecret = "whsec_" + Convert.ToBase64String("the secret that is going away..."u8);
    private static readonly string NewSecret = "whsec_" + Convert.ToBase64String("the secret that takes its place."u8);

    [Fact]
    public async Task The_reference_packages_accept_our_events_with_either_secret_and_refuse_another()
    {
        await using WebhookReceiver old = new(OldSecret), next = new(NewSecret), stranger = new("whsec_" + Convert.ToBase64String(new byte[32]));
        Folder.Write("secret", $"\uFEFF{NewSecret}\r\n{OldSecret}\r\n");
        Configure($$"""
            Routes:
              files: { Queue: "{{Queue}}", Action: transfer, ForEach: images, Destination: "s3://{{Bucket}}", Key: "é/{$name}", Notify: { Queue: "{{Events}}" } }
              old: { Queue: "{{Events}}", Action: webhook, Destination: "{{await old.UrlAsync()}}", SecretFile: secret, PollWait: 1s }
              next: { Queue: "{{Events}}", Action: webhook, Destination: "{{await next.UrlAsync()}}", SecretFile: secret }
              stranger: { Queue: "{{Events}}", Action: webhook, Destination: "{{await stranger.UrlAsync()}}", SecretFile: secret }
            {{Sources}}
            """);
        await Queue.SendAsync(Listing(UrlOf(5, "a")));

        Start("run");
        await Eventually.True(() => stranger.Deliveries.Count > 1 && old.Deliveries.Count > 0 && next.Deliveries.Count > 0);

        Assert.Contains("signature", (string)stranger.Deliveries[0]["refused"]!);
        Assert.All([Assert.Single(old.Deliveries), Assert.Single(next.Deliveries)], told =>
        {
            Assert.Equal(("transfer.stored", "transfer-worker/files", "é/a"), ((string?)told["type"], (string?)told["source"], (string?)told["data"]?["objects"]?[0]?["key"]));
            Assert.Equal((string)told["id"]!, (string)told["delivery"]!);
        });
    }

    [Theory]
    [InlineData(302, "Outage store/rejected")]
    [InlineData(400, "Permanent store/rejected")]
    [InlineData(401, "Outage store/forbidden")]
    [InlineData(404, "Outage store/not_found")]
    [InlineData(409, "Transient store/busy")]
    [InlineData(413, "Permanent store/too_large")]
    [InlineData(429, "Outage store/throttled")]
    [InlineData(503, "Outage store/unavailable")]
    public async Task A_status_says_whose_fault_it_is_and_the_failure_keeps_the_URL_secret(int status, string expected)
    {
        await using var receiver = new ScriptedServer(exchange => exchange.ReplyAsync(status, "", "Retry-After: 7", "Location: /other"));
        ConfigureRoute($"Action: webhook, Destination: '{receiver.Url}/hidden?token=hidden', Secret: {NewSecret}");

        var failure = await FailsAsync(expected, "{}");

        Assert.Equal("/hidden?token=hidden", Assert.Single(receiver.Requests).Target);
        Assert.DoesNotContain("hidden", failure.Detail + await RunAsync($"check --route r --message {Folder.Write("m.json", "{}")}", status: status is 429 or 503 ? 1 : 0));
        Assert.Equal(status is 429 or 503 ? 7 : 0, failure.RetryAfter.TotalSeconds);
    }

    [Fact]
    public async Task A_receiver_that_hangs_is_an_outage()
    {
        await using var receiver = new ScriptedServer(exchange => exchange.HangAsync());
        ConfigureRoute($"Action: webhook, Destination: '{receiver.Url}', Secret: {NewSecret}, Timeout: 200ms");

        await FailsAsync("Outage store/timeout", "{}");
    }

    [Theory]
    [InlineData("""{"a":1}""", "application/json")]
    [InlineData("é text", "text/plain; charset=utf-8")]
    [InlineData("""{"specversion":"1.0","id":"1","source":"another"}""", "application/cloudevents+json; charset=utf-8")]
    public async Task Any_message_is_posted_without_its_envelope(string body, string contentType)
    {
        var posted = "";
        await using var receiver = new ScriptedServer(async exchange =>
        {
            posted = Encoding.UTF8.GetString(await exchange.ReadBodyAsync());
            await exchange.ReplyAsync(202);
        });
        ConfigureRoute($"Action: webhook, Destination: '{receiver.Url}', Secret: {NewSecret}");

        await ProcessAsync(Bodies.Sns(body));

        var request = Assert.Single(receiver.Requests);
        Assert.Equal((body, contentType, "id"), (posted, request["Content-Type"], request["webhook-id"]));
    }

    [Fact]
    public async Task An_outage_pauses_the_route_and_only_a_message_that_fails_among_others_is_given_up()
    {
        var isDown = true;
        await using var receiver = new ScriptedServer(async exchange =>
            await exchange.ReplyAsync(isDown ? 503 : await exchange.ReadBodyAsync() is [(byte)'7'] ? 500 : 200));
        ConfigureRoute($"Queue: '{Queue}', DeadLetterQueue: '{Dead}', PollWait: 1s, MaxAttempts: 1, Action: webhook, Destination: '{receiver.Url}', Secret: {NewSecret}");
        await Queue.SendAsync(Enumerable.Range(0, 20).Select(n => $"{n}"));
        var worker = Start("run");

        await worker.LogsAsync("RoutePaused");
        isDown = false;
        await Eventually.True(Queue.IsEmptyAsync);

        Assert.Equal("7", Assert.Single(await Dead.DrainAsync()).Body);
    }
}
