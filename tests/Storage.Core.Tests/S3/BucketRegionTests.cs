using Microsoft.Extensions.Time.Testing;
using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

public sealed class BucketRegionTests : ClientTest
{
    private const string RegionHeader = "x-amz-bucket-region: af-south-1";

    private static readonly TimeSpan Minute = TimeSpan.FromMinutes(1);

    [Theory]
    [InlineData("PUT", 400, "IllegalLocationConstraintException")]
    [InlineData("PUT", 301, "PermanentRedirect")]
    [InlineData("HEAD", 400, "")]
    public async Task A_region_that_the_reply_omits_is_asked_for(string method, int status, string code)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request switch
        {
            { Path: "/bucket" } => new Reply(403, "", RegionHeader),
            var request when request["Authorization"]!.Contains("/af-south-1/") => new Reply(200, "", "ETag: \"e\""),
            _ => Reply.S3Error(status, code),
        }));
        var client = Client(server.Url, options => options with { MaxAttempts = 1 });

        await CallAsync();
        await CallAsync();

        Assert.Equal("HEAD", Assert.Single(server.Requests, request => request.Path == "/bucket").Method);

        Task CallAsync() =>
            method == "PUT" ? client.PutAsync("bucket", "k", new byte[1]).AsTask() : client.HeadAsync("bucket", "k").AsTask();
    }

    [Fact]
    public async Task A_failed_lookup_leaves_the_first_error_and_is_not_repeated_at_once()
    {
        await using var server = new ScriptedServer(exchange =>
            exchange.ReplyAsync(exchange.Request.Path == "/bucket" ? new Reply(500) : Reply.S3Error(301, "PermanentRedirect")));
        var client = Client(server.Url);

        await Fails(client.PutAsync("bucket", "k", new byte[1]));
        var error = await Fails(client.PutAsync("bucket", "k", new byte[1]));

        Assert.Equal("PermanentRedirect", error.Code);
        Assert.Equal(["PUT", "HEAD", "PUT"], server.Requests.Select(request => request.Method));
    }

    [Theory]
    [InlineData(301, "us-east-1", "af-south-1")]
    [InlineData(400, "us-east-1", "af-south-1")]
    [InlineData(403, "us-east-1", "af-south-1")]
    [InlineData(200, "us-east-1", "us-east-1")]
    [InlineData(403, "auto", "auto")]
    public async Task The_first_presigns_share_one_lookup(int status, string configured, string expected)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(status, "", RegionHeader));
        var client = Client(server.Url, options => options with { Region = configured });

        var links = await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => client.PresignGetAsync("bucket", "k", Minute).AsTask()));
        var upload = await client.PresignPutAsync("bucket", "k", Minute);

        Assert.All([.. links, upload], link => Assert.Contains($"%2F{expected}%2F", link.Url));
        Assert.Equal(configured == "auto" ? 0 : 1, server.Requests.Count);
    }

    [Fact]
    public async Task A_presign_outlives_a_failed_lookup_and_asks_again_later()
    {
        var clock = new FakeTimeProvider(DateTimeOffset.UtcNow);
        var once = new Times(1);
        await using var server = new ScriptedServer(exchange =>
            once.Take() ? exchange.HangAsync() : exchange.ReplyAsync(403, "", RegionHeader));
        var client = Client(server.Url, options => options with { TimeProvider = clock });

        var waiting = client.PresignGetAsync("bucket", "k", Minute).AsTask();
        await Eventually.True(() => waiting.IsCompleted || server.Requests.Count == 1);
        clock.Advance(TimeSpan.FromSeconds(5));
        var during = await waiting;
        clock.Advance(Minute);
        var after = await client.PresignGetAsync("bucket", "k", Minute);

        Assert.Contains("%2Fus-east-1%2F", during.Url);
        Assert.Contains("%2Faf-south-1%2F", after.Url);
    }

    [Fact]
    public async Task A_presign_needs_no_reachable_store()
    {
        var link = await Client(TestEnvironment.DeadUrl).PresignGetAsync("bucket", "k", Minute);

        Assert.Contains("%2Fus-east-1%2F", link.Url);
    }

    [Fact]
    public async Task Keys_that_have_expired_presign_nothing()
    {
        var keys = new S3Credentials("id", "secret", "token") { Expiration = DateTimeOffset.UtcNow - Minute };
        var client = Client(TestEnvironment.DeadUrl, options => options with { Credentials = keys });

        Assert.Equal("ExpiredToken", (await Fails(client.PresignGetAsync("bucket", "k", Minute))).Code);
    }
}
