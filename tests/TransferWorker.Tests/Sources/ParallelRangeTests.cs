namespace TransferWorker.Tests.Sources;

public sealed class ParallelRangeTests(MinioServer minio) : Rig
{
    private const int Length = (10 << 20) + 1000;

    [Theory]
    [InlineData("http", false)]
    [InlineData("http", true)]
    [InlineData("s3", false)]
    [InlineData("s3", true)]
    public async Task Parts_are_downloaded_at_once_and_only_from_one_state_of_the_file(string scheme, bool changes)
    {
        var (bucket, bytes, ranges, once) = (await minio.CreateBucketAsync(), Payload.Bytes(1, Length), 0, new Times(1));
        await using var origin = new ScriptedServer(async exchange =>
        {
            if (exchange.Request["Range"]?["bytes=".Length..].Split('-').Select(int.Parse).ToArray() is not [var first, var last])
            {
                await exchange.ReplyAsync(new Reply(200, bytes, "ETag: \"1\"", "Accept-Ranges: bytes"));
                return;
            }

            Interlocked.Increment(ref ranges);
            await Eventually.True(() => ranges >= 3);
            var reply = new Reply(206, bytes[first..(last + 1)], $"ETag: \"{(changes && first > 0 ? 2 : 1)}\"", $"Content-Range: bytes {first}-{last}/{Length}");
            await (once.Take() ? exchange.BreakOffAsync(reply, after: 500) : exchange.ReplyAsync(reply));
        });
        var root = scheme == "s3" ? "s3://origin" : origin.Url;
        UseS3(minio.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: k", $$"""
            PartSize: 5MiB
            Sources: { s: { Prefix: '{{root}}', ParallelRanges: 3 } }
            Stores: { other: { Buckets: [origin], Endpoint: '{{origin.Url}}' } }
            """);

        if (changes)
        {
            await FailsAsync("Transient source/changed", Bodies.Url($"{root}/f"));
            Assert.Equal((0, 0), ((await bucket.KeysAsync()).Count, await bucket.CountOpenUploadsAsync("k")));
        }
        else
        {
            await ProcessAsync(Bodies.Url($"{root}/f"));
            Assert.Equal((Payload.Hash(bytes), 4), (await bucket.HashAsync("k"), ranges));
        }
    }
}
