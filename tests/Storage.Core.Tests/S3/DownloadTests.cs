using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

public sealed class DownloadTests(MinioServer minio) : ClientTest
{
    private const int Length = (2 * Part) + 1000;

    [Theory]
    [InlineData(2, 3L, 2, "234")]
    [InlineData(7, null, 7, "789")]
    [InlineData(8, long.MaxValue, 8, "89")]
    [InlineData(-4, null, 6, "6789")]
    [InlineData(-40, null, 0, "0123456789")]
    public async Task A_range_gives_its_bytes_and_the_whole_length(long offset, long? length, long start, string expected)
    {
        var (bucket, progress) = (await minio.CreateBucketAsync(), new Totals());
        await bucket.PutAsync("k", "0123456789"u8.ToArray());

        var download = await Client(minio.Url).GetAsync(bucket.Name, "k", new() { Offset = offset, Length = length, Progress = progress });

        Assert.Equal((start, 10, expected), (download.Offset, download.Info.Length, System.Text.Encoding.ASCII.GetString(await ReadAllAsync(download))));
        Assert.Equal(expected.Length, progress[^1]);
    }

    [Theory]
    [InlineData(0, 3L)]
    [InlineData(2, null)]
    [InlineData(-2, null)]
    public async Task A_store_that_ignores_the_range_is_not_believed(long offset, long? length)
    {
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(200, "0123456789"));

        Assert.Equal("InvalidReply", (await Fails(Client(store.Url).GetAsync("b", "k", new() { Offset = offset, Length = length }))).Code);
    }

    [Fact]
    public async Task Conditions_give_not_modified_or_412()
    {
        var (bucket, client) = (await minio.CreateBucketAsync(), Client(minio.Url));
        var (etag, now) = ((await client.PutAsync(bucket.Name, "k", new byte[1])).ETag, DateTimeOffset.UtcNow.ToOffset(TimeSpan.FromHours(-5)));

        using var same = await client.GetAsync(bucket.Name, "k", new() { IfNoneMatch = etag });
        using var older = await client.GetAsync(bucket.Name, "k", new() { IfModifiedSince = now.AddHours(1) });
        using var other = await client.GetAsync(bucket.Name, "k", new() { IfNoneMatch = "\"other\"" });

        Assert.Equal((true, true, false), (same.IsNotModified, older.IsNotModified, other.IsNotModified));
        Assert.Throws<InvalidOperationException>(() => same.Content);
        Assert.Equal(412, (await Fails(client.GetAsync(bucket.Name, "k", new() { IfUnmodifiedSince = now.AddHours(-1) }))).StatusCode);
    }

    [Theory]
    [InlineData(0)]
    [InlineData(Length)]
    public async Task A_file_arrives_in_parallel_ranges_that_resume(int length)
    {
        var (bucket, once, started, progress) = (await minio.CreateBucketAsync(), new Times(1), 0, new Totals());
        await bucket.PutAsync("k", Payload.Bytes(1, length));
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Method == "GET" ? ServeAsync(exchange) : null);
        using var folder = new TempFolder();

        await Client(proxy.Url).DownloadFileAsync(bucket.Name, "k", folder.Write("f", "old"), progress);

        Assert.Equal(Payload.Bytes(1, length), await File.ReadAllBytesAsync(Assert.Single(Directory.GetFiles(folder.Root))));
        Assert.Equal((length, length == 0 ? 0 : 4), (progress.LastOrDefault(), started));

        async Task ServeAsync(Exchange exchange)
        {
            Interlocked.Increment(ref started);
            await Eventually.True(() => started >= 3);
            var reply = await exchange.FetchAsync(minio.Url);
            await (once.Take() ? exchange.BreakOffAsync(reply, after: 500) : exchange.ReplyAsync(reply));
        }
    }

    [Fact]
    public async Task An_object_that_changes_leaves_the_old_file()
    {
        var bucket = await minio.CreateBucketAsync();
        await bucket.PutAsync("k", Payload.Bytes(1, Length));
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request["Range"]?.StartsWith($"bytes={Part}", StringComparison.Ordinal) == true ? ReplaceAsync(exchange) : null);
        using var folder = new TempFolder();

        var failure = await Assert.ThrowsAsync<S3Exception>(() => Client(proxy.Url).DownloadFileAsync(bucket.Name, "k", folder.Write("f", "old")));

        Assert.Equal((412, "old"), (failure.StatusCode, await File.ReadAllTextAsync(Assert.Single(Directory.GetFiles(folder.Root)))));

        async Task ReplaceAsync(Exchange exchange)
        {
            await bucket.PutAsync("k", Payload.Bytes(2, Length));
            await exchange.ForwardAsync(minio.Url);
        }
    }
}
