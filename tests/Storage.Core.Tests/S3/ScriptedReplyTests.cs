using System.Text;
using Storage.Core.S3;
using Storage.Core.S3.Http;
using Storage.Core.S3.Multipart;
using Storage.Core.S3.Xml;

namespace Storage.Core.Tests.S3;

/// <summary>What AWS does and no emulator will.</summary>
public sealed class ScriptedReplyTests : ClientTest
{
    private static readonly Reply Stored = new(200, "", "ETag: \"e\"");

    [Theory]
    [InlineData(301, "PermanentRedirect")]
    [InlineData(307, "TemporaryRedirect")]
    [InlineData(400, "AuthorizationHeaderMalformed")]
    public async Task The_wrong_region_is_corrected_once_and_remembered(int status, string code)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request["Authorization"]!.Contains("/eu-west-2/s3/")
            ? Stored
            : Reply.S3Error(status, code, "x-amz-bucket-region: eu-west-2", $"Location: {TestEnvironment.DeadUrl}/")));
        var client = Client(server.Url, options => options with { MaxAttempts = 1 });

        await client.PutAsync("bucket", "a", new byte[1]);
        await client.PutAsync("bucket", "b", new byte[1]);

        Assert.Equal(["/bucket/a", "/bucket/a", "/bucket/b"], server.Requests.Select(request => request.Target));
    }

    [Theory]
    [InlineData(null, "photos", "eu-west-1", "https://photos.s3.eu-west-1.amazonaws.com", "")]
    [InlineData(null, "my.photos", "eu-west-1", "https://s3.eu-west-1.amazonaws.com", "/my.photos")]
    [InlineData(null, "photos", "cn-north-1", "https://photos.s3.cn-north-1.amazonaws.com.cn", "")]
    [InlineData("https://store.example.com:9000/base/", "photos", "auto", "https://store.example.com:9000", "/base/photos")]
    [InlineData("http://[::1]:9000", "photos", "auto", "http://[::1]:9000", "/photos")]
    public void A_bucket_is_addressed_as_its_store_needs(string? endpoint, string bucket, string region, string origin, string path)
    {
        var address = new BucketAddress(OptionsFor(TestEnvironment.DeadUrl) with { Endpoint = endpoint is null ? null : new Uri(endpoint) }, bucket, region);

        Assert.Equal((origin, path), (address.Origin, address.PathPrefix));
    }

    [Fact]
    public async Task A_path_is_never_normalised_and_every_amz_header_is_signed()
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(Stored));
        var client = Client(server.Url, options => options with { Credentials = new S3Credentials("id", "secret", "token"), Checksum = ChecksumMode.Crc32 });

        await client.PutAsync("bucket", "a//b/../c d", new byte[1], new() { Metadata = new() { ["A"] = "1" }, Tags = new() { ["t"] = "1" } });

        var request = Assert.Single(server.Requests);
        var signed = request["Authorization"]!.Split("SignedHeaders=")[1].Split(',')[0].Split(';');
        Assert.Equal(("/bucket/a//b/../c%20d", "token"), (request.Target, request["x-amz-security-token"]));
        Assert.Equal(request.Headers.Keys.Select(name => name.ToLowerInvariant()).Where(name => name is "host" or ['x', '-', ..]).Order(StringComparer.Ordinal), signed);
    }

    [Theory]
    [InlineData(900_000)]
    [InlineData(4_000_000)]
    public async Task A_refusal_in_mid_body_is_reported_as_the_refusal_it_is(int length)
    {
        await using var server = new ScriptedServer(async exchange =>
        {
            var refusal = Reply.S3Error(403, "AccessDenied");
            await exchange.WriteHeadAsync(403, "Connection: close", $"Content-Length: {refusal.Body.Length}");
            await exchange.Connection.WriteAsync(refusal.Body);
            exchange.Connection.Dispose();
        });

        Assert.Equal("AccessDenied", (await Fails(Client(server.Url).PutAsync("bucket", "k", new byte[length]))).Code);
    }

    [Fact]
    public async Task A_conflicting_conditional_put_is_tried_again()
    {
        var once = new Times(1);
        await using var server = new ScriptedServer(exchange =>
            exchange.ReplyAsync(once.Take() ? Reply.S3Error(409, "ConditionalRequestConflict") : Reply.S3Error(412, "PreconditionFailed")));

        var result = await Client(server.Url).PutAsync("bucket", "k", new byte[1], new() { IfNotExists = true });

        Assert.True(result.AlreadyExisted);
        Assert.Equal(["*", "*"], server.Requests.Select(request => request["If-None-Match"]));
    }

    [Theory]
    [InlineData("Server: not-s3")]
    [InlineData("ETag: \"e\"\r\nx-amz-checksum-crc32: AAAAAA==")]
    public async Task A_200_that_does_not_confirm_the_bytes_is_no_success(string headers)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(200, "", headers));

        var error = await Fails(Client(server.Url, options => options with { Checksum = ChecksumMode.Crc32 }).PutAsync("bucket", "k", new byte[1]));

        Assert.Equal(("InvalidReply", 4), (error.Code, server.Requests.Count));
    }

    [Theory]
    [InlineData(true, "TimedOut")]
    [InlineData(false, "ConnectionFailed")]
    public async Task A_download_that_stalls_or_ends_early_throws(bool stalls, string code)
    {
        await using var server = new ScriptedServer(async exchange =>
        {
            await exchange.ReplyAsync(200, "half", "Content-Length: 8");
            await (stalls ? exchange.HangAsync() : Task.CompletedTask);
            exchange.Connection.Dispose();
        });
        var download = await Client(server.Url, options => options with { SilenceTimeout = TimeSpan.FromSeconds(2) }).GetAsync("bucket", "k");

        Assert.Equal(code, (await Assert.ThrowsAsync<S3Exception>(() => ReadAllAsync(download))).Code);
    }

    [Fact]
    public async Task A_slow_download_that_keeps_moving_outlasts_the_timeout()
    {
        await using var server = new ScriptedServer(async exchange =>
        {
            await exchange.WriteHeadAsync(200, "Content-Length: 40");
            for (var i = 0; i < 40; i++)
            {
                await Task.Delay(100);
                await exchange.WriteAsync("x");
            }
        });

        var download = await Client(server.Url, options => options with { SilenceTimeout = TimeSpan.FromSeconds(3) }).GetAsync("bucket", "k");

        Assert.Equal(40, (await ReadAllAsync(download)).Length);
    }

    [Fact]
    public async Task A_store_that_ignores_a_range_is_not_believed()
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(200, "0123456789"));

        Assert.Equal("InvalidReply", (await Fails(Client(server.Url).GetAsync("bucket", "k", new() { Offset = 5 }))).Code);
    }

    [Fact]
    public async Task What_S3_would_refuse_is_refused_before_anything_is_sent()
    {
        var client = Client(TestEnvironment.DeadUrl);
        Task Put(string bucket, string key, PutOptions? options = null) => client.PutAsync(bucket, key, new byte[1], options).AsTask();

        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket", ""));
        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket", new string('é', 513)));
        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket/x", "k"));
        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket", "k", new() { ContentType = "a\r\nx: 1" }));
        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket", "k", new() { Metadata = new() { ["a"] = new string('x', 2048) } }));
        await Assert.ThrowsAsync<ArgumentException>(() => Put("bucket", "k", new() { Tags = new() { ["a"] = new string('x', 257) } }));
        Assert.Equal("EntityTooLarge", (await Fails(client.UploadAsync("bucket", "k", new Payload(1, 1L << 40), 1L << 40))).Code);
    }

    [Theory]
    [InlineData(null, 8)]
    [InlineData(80_000L << 20, 8)]
    [InlineData((80_000L << 20) + 1, 9)]
    [InlineData(1L << 40, 105)]
    public void Parts_grow_only_when_ten_thousand_would_not_do(long? length, long mebibytes) => Assert.Equal(mebibytes << 20, MultipartUpload.PartSizeFor(length, 8 << 20));

    [Fact]
    public void XML_is_decoded_and_its_entities_are_never_fetched()
    {
        Assert.Equal("\"é<日\"", Parse("\n <R xmlns='urn:x'><Other><A>no</A></Other><A>&quot;&#233;<![CDATA[<]]>日&quot;</A></R>")!["A"]);
        Assert.Null(Parse($"<!DOCTYPE R [<!ENTITY x SYSTEM '{TestEnvironment.DeadUrl}'>]><R><A>&x;</A></R>"));
        Assert.Null(Parse("<CompleteMultipartUploadResult><ETag>x</ETag>"));

        static XmlReply? Parse(string xml) => XmlReply.Parse(new MemoryStream(Encoding.UTF8.GetBytes(xml)));
    }

    [Fact]
    public void Mangled_XML_is_read_or_rejected_and_never_throws()
    {
        var replies = Mangler.Variants(Reply.S3Error(500, "InternalError").Text, 10_000).Select(xml => XmlReply.Parse(new MemoryStream(xml))).ToList();

        Assert.Contains(null, replies);
        Assert.Contains(replies, reply => reply?["Code"] == "InternalError");
    }
}
