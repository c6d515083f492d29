using System.Globalization;
using Microsoft.Extensions.Time.Testing;
using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

/// <summary>A real MinIO behind a proxy that fails as S3 is known to.</summary>
public sealed class StoreFaultTests(MinioServer minio) : ClientTest
{
    private const int Length = (2 * Part) + 1000;

    public static MatrixTheoryData<string, string> Faults => new(
        ["PutObject", "CreateMultipartUpload", "UploadPart", "CompleteMultipartUpload"],
        ["SlowDown", "InternalError", "RequestTimeout", "gateway page", "reset", "lost reply", "silence", "error in 200", "empty 200"]);

    [Theory]
    [MemberData(nameof(Faults))]
    public async Task A_passing_fault_is_retried_without_reading_the_source_again(string operation, string fault)
    {
        var (bucket, once) = (await minio.CreateBucketAsync(), new Times(1));
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Operation != operation || !once.Take() ? null : fault switch
        {
            "SlowDown" => exchange.ReplyAsync(Reply.S3Error(503, fault)),
            "InternalError" => exchange.ReplyAsync(Reply.S3Error(500, fault)),
            "RequestTimeout" => exchange.ReplyAsync(Reply.S3Error(400, fault)),
            "gateway page" => exchange.ReplyAsync(502, "<html><body>Bad gateway<br></html>"),
            "reset" => exchange.ResetAsync(),
            "lost reply" => exchange.LoseReplyAsync(minio.Url),
            "silence" => exchange.HangAsync(),
            "error in 200" => exchange.ReplyAsync(Reply.S3Error(200, "InternalError")),
            _ => exchange.ReplyAsync(200, "   \n"),
        });
        var length = operation == "PutObject" ? 1000 : Part + 1000;
        var client = Client(proxy.Url, options => fault == "silence" ? options with { SilenceTimeout = TimeSpan.FromSeconds(1.5), MaxAttempts = 10 } : options);

        var result = await client.UploadAsync(bucket.Name, "k", new Payload(1, length), length);

        Assert.True(once.AreSpent);
        Assert.Equal((length, Payload.Hash(1, length)), (result.Length, await bucket.HashAsync("k")));
    }

    [Theory]
    [InlineData(ChecksumMode.Sha256)]
    [InlineData(ChecksumMode.Crc32)]
    [InlineData(ChecksumMode.Md5)]
    public async Task Bytes_corrupted_on_the_way_are_refused_and_sent_again(ChecksumMode checksum)
    {
        var (bucket, once) = (await minio.CreateBucketAsync(), new Times(1));
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Operation == "UploadPart" && once.Take() ? CorruptAsync(exchange) : null);

        await Client(proxy.Url, options => options with { Checksum = checksum }).UploadAsync(bucket.Name, "k", new Payload(1, Length));

        Assert.Equal(4, proxy.Requests.Count(request => request.Operation == "UploadPart"));
        Assert.Equal(Payload.Hash(1, Length), await bucket.HashAsync("k"));

        async Task CorruptAsync(Exchange exchange)
        {
            (await exchange.ReadBodyAsync())[500] ^= 1;
            await exchange.ForwardAsync(minio.Url);
        }
    }

    [Fact]
    public async Task A_vanished_upload_is_not_mistaken_for_an_older_object_of_the_same_size()
    {
        var bucket = await minio.CreateBucketAsync();
        await Client(minio.Url).UploadAsync(bucket.Name, "k", new Payload(9, Length));
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
            exchange.Request.Operation == "CompleteMultipartUpload" ? exchange.ReplyAsync(Reply.S3Error(404, "NoSuchUpload")) : null);

        var error = await Fails(Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, Length)));

        Assert.Equal(("NoSuchUpload", true), (error.Code, error.IsTransient));
    }

    [Theory]
    [InlineData("UploadPart", 403, "AccessDenied", false)]
    [InlineData("CompleteMultipartUpload", 200, "InternalError", true)]
    [InlineData("CompleteMultipartUpload", 409, "ConditionalRequestConflict", true)]
    public async Task A_lasting_failure_carries_its_code_and_aborts_the_upload(string operation, int status, string code, bool isTransient)
    {
        var bucket = await minio.CreateBucketAsync();
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Operation == operation ? exchange.ReplyAsync(Reply.S3Error(status, code)) : null);

        var error = await Fails(Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, 4 * Part)));

        Assert.Equal((status, code, "REQ1", isTransient), (error.StatusCode, error.Code, error.RequestId, error.IsTransient));
        Assert.Contains("Scripted & refused.", error.Message);
        await AssertNothingLeftAsync(bucket);
    }

    [Fact]
    public async Task A_cancelled_upload_is_aborted()
    {
        var bucket = await minio.CreateBucketAsync();
        using var cancel = new CancellationTokenSource();
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Has("partNumber=2") ? Task.WhenAll(cancel.CancelAsync(), exchange.HangAsync()) : null);

        await Assert.ThrowsAnyAsync<OperationCanceledException>(async () => await Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, 10 * Part), null, null, cancel.Token));

        await AssertNothingLeftAsync(bucket);
    }

    [Fact]
    public async Task An_upload_that_is_cancelled_while_the_store_creates_it_is_aborted()
    {
        var bucket = await minio.CreateBucketAsync();
        using var cancel = new CancellationTokenSource();
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Operation == "CreateMultipartUpload" ? CancelAndReplyAsync(exchange) : null);

        await Assert.ThrowsAnyAsync<OperationCanceledException>(async () => await Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, Length), null, null, cancel.Token));

        await AssertNothingLeftAsync(bucket);

        async Task CancelAndReplyAsync(Exchange exchange)
        {
            var reply = await exchange.FetchAsync(minio.Url);
            await cancel.CancelAsync();
            await exchange.ReplyAsync(reply);
        }
    }

    [Theory]
    [InlineData("PutObject", 100)]
    [InlineData("UploadPart", Length)]
    [InlineData("CompleteMultipartUpload", Length)]
    public async Task BeforePublish_is_asked_again_for_a_retry_and_can_keep_the_object_unpublished(string operation, int length)
    {
        var (bucket, once, isOurs) = (await minio.CreateBucketAsync(), new Times(1), true);
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
        {
            if (exchange.Request.Operation != operation || !once.Take())
            {
                return null;
            }

            isOurs = false;
            return exchange.ReplyAsync(Reply.S3Error(500, "InternalError"));
        });
        var options = new PutOptions { BeforePublish = () => ObjectDisposedException.ThrowIf(!isOurs, bucket) };

        await Assert.ThrowsAsync<ObjectDisposedException>(async () => await Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, length), length, options));

        await AssertNothingLeftAsync(bucket);
    }

    [Theory]
    [InlineData(99, 100)]
    [InlineData(101, 100)]
    [InlineData(Part, Part + 1)]
    [InlineData(Part + 1, Part)]
    [InlineData(Length - 1, Length)]
    [InlineData((2 * Part) + 1, 2 * Part)]
    public async Task A_stream_that_is_not_as_long_as_announced_publishes_nothing(int actual, int announced)
    {
        var bucket = await minio.CreateBucketAsync();

        await Assert.ThrowsAsync<IOException>(async () => await Client(minio.Url).UploadAsync(bucket.Name, "k", new Payload(1, actual), announced));

        await AssertNothingLeftAsync(bucket);
    }

    [Fact]
    public async Task Parts_are_equal_and_overlap()
    {
        var bucket = await minio.CreateBucketAsync();
        var secondArrived = new TaskCompletionSource();
        await using var proxy = new ScriptedServer(async exchange =>
        {
            _ = exchange.Request.Has("partNumber=2") && secondArrived.TrySetResult();
            await (exchange.Request.Has("partNumber=1") ? secondArrived.Task : Task.CompletedTask);
            await exchange.ForwardAsync(minio.Url);
        });

        await Client(proxy.Url).UploadAsync(bucket.Name, "k", new Payload(1, Length) { ReadSize = 12_345 });

        var sizes = proxy.Requests.Where(request => request.Operation == "UploadPart").OrderBy(request => request.Target, StringComparer.Ordinal).Select(request => request["Content-Length"]);
        Assert.Equal([$"{Part}", $"{Part}", "1000"], sizes);
    }

    [Theory]
    [InlineData(-3)]
    [InlineData(30)]
    public async Task A_wrong_clock_is_corrected_from_the_reply(int hours)
    {
        var bucket = await minio.CreateBucketAsync();
        await bucket.PutAsync("old", [1]);
        S3Client Skewed() => Client(minio.Url, options => options with { TimeProvider = new FakeTimeProvider(DateTimeOffset.UtcNow.AddHours(hours)), MaxAttempts = 1 });

        await Skewed().PutAsync(bucket.Name, "k", "x"u8.ToArray());

        Assert.Equal("x", await bucket.TextAsync("k"));
        Assert.NotNull(await Skewed().HeadAsync(bucket.Name, "old"));
    }

    [Fact]
    public async Task Credentials_that_expire_between_parts_are_renewed()
    {
        var bucket = await minio.CreateBucketAsync();
        var (credentials, firstPartSent) = (new ExpiringCredentials(), false);
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
        {
            var isExpired = firstPartSent && credentials.Renewals == 0;
            firstPartSent |= exchange.Request.Has("partNumber=1");
            return isExpired ? exchange.ReplyAsync(Reply.S3Error(400, "ExpiredToken")) : null;
        });

        await Client(proxy.Url, options => options with { Credentials = credentials, MaxAttempts = 1, PartConcurrency = 1 }).UploadAsync(bucket.Name, "k", new Payload(1, Length));

        Assert.Equal((1, Payload.Hash(1, Length)), (credentials.Renewals, await bucket.HashAsync("k")));
    }

    [Fact]
    public async Task A_connection_that_was_reset_while_idle_costs_nothing()
    {
        var bucket = await minio.CreateBucketAsync();
        await using var proxy = new ScriptedServer(async exchange =>
        {
            await exchange.ForwardAsync(minio.Url);
            await Task.Delay(Random.Shared.Next(5, 15));
            await exchange.ResetAsync();
        });
        var client = Client(proxy.Url);

        for (var i = 0; i < 20; i++)
        {
            await client.PutAsync(bucket.Name, i.ToString(CultureInfo.InvariantCulture), new byte[100]);
            await Task.Delay(i);
        }

        Assert.Equal(20, (await bucket.KeysAsync()).Count);
    }

    [Theory]
    [InlineData(1000, false, "CopyObject")]
    [InlineData(1000, true, "UploadPartCopy")]
    [InlineData(Length, false, "UploadPartCopy")]
    public async Task A_copy_moves_no_bytes_and_survives_an_error_inside_a_200(int length, bool ifNotExists, string operation)
    {
        var (bucket, once) = (await minio.CreateBucketAsync(), new Times(1));
        await bucket.PutAsync("a b+c", Payload.Bytes(1, length), "text/plain");
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange =>
            exchange.Request.Operation == operation && once.Take() ? exchange.ReplyAsync(Reply.S3Error(200, "SlowDown")) : null);
        using var sender = new Core.S3.Http.S3Sender(OptionsFor(proxy.Url));
        var source = new CopySource(bucket.Name, "a b+c", null, (await bucket.HeadAsync("a b+c")).ETag, length);

        await new ObjectCopier(sender, Part).CopyAsync(source, bucket.Name, "k", new() { ContentType = "image/png", IfNotExists = ifNotExists }, default);

        Assert.True(once.AreSpent);
        Assert.Equal((Payload.Hash(1, length), "image/png"), (await bucket.HashAsync("k"), (await bucket.HeadAsync("k")).Headers.ContentType));
    }

    private static async Task AssertNothingLeftAsync(TestBucket bucket)
    {
        Assert.Empty(await bucket.KeysAsync());
        Assert.Equal(0, await bucket.CountOpenUploadsAsync("k"));
    }

    private sealed class ExpiringCredentials : IS3CredentialsProvider
    {
        public int Renewals { get; private set; }

        public ValueTask<S3Credentials> GetCredentialsAsync(S3Credentials? expired, CancellationToken cancellationToken)
        {
            Renewals += expired is null ? 0 : 1;
            return new(new S3Credentials(TestEnvironment.AccessKey, TestEnvironment.SecretKey));
        }
    }
}
