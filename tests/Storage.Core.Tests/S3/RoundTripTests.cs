using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

/// <summary>What our client writes, AWS's SDK must read back.</summary>
public abstract class RoundTripTests(S3Server server, ChecksumMode checksum) : ClientTest
{
    public static TheoryData<int> Lengths => [0, 1, Part - 1, Part, Part + 1, 2 * Part, (4 * Part) + 12_345];

    [Theory]
    [MemberData(nameof(Lengths))]
    public async Task Bytes_arrive_exactly_from_memory_and_from_streams_with_and_without_a_length(int length)
    {
        var (bucket, client) = await ConnectAsync();

        PutResult[] results =
        [
            await client.PutAsync(bucket.Name, "memory", Payload.Bytes(1, length)),
            await client.UploadAsync(bucket.Name, "known", new Payload(1, length) { ReadSize = 50_001 }, length),
            await client.UploadAsync(bucket.Name, "unknown", new Payload(1, length) { ReadSize = 50_001 }),
        ];

        var expected = Payload.Hash(1, length);
        Assert.Equal([expected, expected, expected], [await bucket.HashAsync("memory"), await bucket.HashAsync("known"), await bucket.HashAsync("unknown")]);
        Assert.All(results, result => Assert.Equal(length, result.Length));
    }

    [Theory]
    [InlineData("a b/c  d.txt")]
    [InlineData("a+b%20c%.txt")]
    [InlineData("größe/日本語/😀.jpg")]
    [InlineData("q?x=1&y=#z;,=@$!*'()[]{}^~<>|`\"")]
    public async Task A_key_stays_the_text_it_was(string key)
    {
        var (bucket, client) = await ConnectAsync();

        await client.PutAsync(bucket.Name, key, "hello"u8.ToArray());

        Assert.Equal([key], await bucket.KeysAsync());
        Assert.Equal("hello", await bucket.TextAsync(key));
        Assert.Equal("hello"u8.ToArray(), await ReadAllAsync(await client.GetAsync(bucket.Name, key)));
        await client.DeleteAsync(bucket.Name, key);
        Assert.Null(await client.HeadAsync(bucket.Name, key));
    }

    [Theory]
    [InlineData(10)]
    [InlineData(Part + 1)]
    public async Task Type_metadata_and_tags_are_stored(int length)
    {
        var (bucket, client) = await ConnectAsync();
        var options = new PutOptions
        {
            ContentType = "image/jpeg",
            CacheControl = "max-age=60",
            Metadata = new() { ["Caption"] = " Café  100%\r\nx-evil: 1 ", ["plain"] = "a b" },
            Tags = new() { ["team"] = "a b+c=d" },
        };

        await client.UploadAsync(bucket.Name, "k", new Payload(1, length), length, options);

        var head = await bucket.HeadAsync("k");
        Assert.Equal(("image/jpeg", "max-age=60", "a b"), (head.Headers.ContentType, head.Headers.CacheControl, head.Metadata["plain"]));
        var tag = Assert.Single((await bucket.Sdk.GetObjectTaggingAsync(new() { BucketName = bucket.Name, Key = "k" })).Tagging);
        Assert.Equal(("team", "a b+c=d"), (tag.Key, tag.Value));
        using var download = await client.GetAsync(bucket.Name, "k");
        Assert.Equal(("image/jpeg", length, options.Metadata["Caption"]), (download.Info.ContentType, download.Info.Length, download.Info.Metadata["Caption"]));
    }

    [Theory]
    [InlineData(10)]
    [InlineData(Part + 1)]
    public async Task Of_racing_conditional_writes_exactly_one_wins(int length)
    {
        var (bucket, client) = await ConnectAsync();

        var results = await Task.WhenAll(Enumerable.Range(0, 4).Select(seed =>
            client.UploadAsync(bucket.Name, "k", new Payload(seed, length), length, new() { IfNotExists = true }).AsTask()));

        var winner = Assert.Single(results.Index(), result => !result.Item.AlreadyExisted);
        Assert.Equal(Payload.Hash(winner.Index, length), await bucket.HashAsync("k"));
        Assert.Equal(0, await bucket.CountOpenUploadsAsync("k"));
    }

    [Fact]
    public async Task A_range_gives_its_bytes_and_the_whole_length()
    {
        var (bucket, client) = await ConnectAsync();
        await bucket.PutAsync("k", "0123456789"u8.ToArray());

        var download = await client.GetAsync(bucket.Name, "k", new() { Offset = 2, Length = 3 });

        Assert.Equal((10, 3), (download.Info.Length, download.ContentLength));
        Assert.Equal("234"u8.ToArray(), await ReadAllAsync(download));
    }

    [Fact]
    public async Task A_missing_object_is_an_error_with_its_code_and_never_an_empty_stream()
    {
        var (bucket, client) = await ConnectAsync();

        var error = await Fails(client.GetAsync(bucket.Name, "missing"));

        Assert.Equal((404, "NoSuchKey", false), (error.StatusCode, error.Code, error.IsTransient));
        Assert.NotEmpty(error.RequestId!);
    }

    protected async Task<(TestBucket, S3Client)> ConnectAsync() => (await server.CreateBucketAsync(), Client(server.Url, options => options with { Checksum = checksum }));
}

public sealed class MinioRoundTripTests(MinioServer server) : RoundTripTests(server, ChecksumMode.Auto);

public sealed class SeaweedRoundTripTests(SeaweedServer server) : RoundTripTests(server, ChecksumMode.Md5);

public sealed class MinioTlsRoundTripTests(MinioTlsServer server) : RoundTripTests(server, ChecksumMode.Auto)
{
    [Theory]
    [InlineData(1000)]
    [InlineData((2 * Part) + 77)]
    public async Task The_store_holds_a_CRC32_of_the_whole_object(int length)
    {
        var (bucket, client) = await ConnectAsync();

        await client.UploadAsync(bucket.Name, "k", new Payload(1, length));

        var expected = System.IO.Hashing.Crc32.Hash(Payload.Bytes(1, length)).Reverse().ToArray();
        Assert.Equal(Convert.ToBase64String(expected), (await bucket.HeadAsync("k")).ChecksumCRC32);
    }

    [Theory]
    [InlineData(ServerSideEncryption.S3, null, "AES256")]
    [InlineData(ServerSideEncryption.Kms, "test-key", "aws:kms")]
    public async Task Encryption_and_storage_class_are_applied(ServerSideEncryption encryption, string? keyId, string expected)
    {
        var (bucket, client) = await ConnectAsync();

        await client.UploadAsync(bucket.Name, "k", new Payload(1, Part + 1), null, new() { Encryption = encryption, KmsKeyId = keyId, StorageClass = "REDUCED_REDUNDANCY" });

        var head = await bucket.HeadAsync("k");
        Assert.Equal((expected, "REDUCED_REDUNDANCY"), (head.ServerSideEncryptionMethod.Value, head.StorageClass.Value));
        Assert.Equal(Payload.Hash(1, Part + 1), await bucket.HashAsync("k"));
    }

    [Fact]
    public async Task An_untrusted_certificate_is_refused()
    {
        var (bucket, _) = await ConnectAsync();
        var client = Client(bucket.Sdk.Config.ServiceURL, options => options with { TrustedRoots = null, MaxAttempts = 1 });

        Assert.Contains("certificate", (await Fails(client.PutAsync(bucket.Name, "k", new byte[1]))).Message);
    }
}
