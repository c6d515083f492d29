using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

[Collection(typeof(Alone))]
public sealed class AllocationTests(MinioTlsServer minio)
{
    [Fact]
    public async Task A_small_put_allocates_under_4500_bytes()
    {
        var (bucket, bytes) = (await minio.CreateBucketAsync(), Payload.Bytes(1, 200_000));
        using var client = new S3Client(ClientTest.OptionsFor(minio.Url));

        Assert.InRange(await Allocation.OfEachAsync(100, async () => await client.PutAsync(bucket.Name, "k", bytes)), 1000, 4500);
    }

    [Fact]
    public async Task A_round_trip_of_123_MB_allocates_under_450_KB()
    {
        const int Length = 123_000_000;
        var (bucket, buffer) = (await minio.CreateBucketAsync(), new byte[64 * 1024]);
        using var client = new S3Client(ClientTest.OptionsFor(minio.Url) with { PartSize = 8 << 20 });

        Assert.InRange(await Allocation.OfEachAsync(1, RoundTripAsync), 1000, 450_000);

        async Task RoundTripAsync()
        {
            await client.UploadAsync(bucket.Name, "k", new Payload(1, Length), Length);
            using var download = await client.GetAsync(bucket.Name, "k");
            var total = 0;
            for (int read; (read = await download.Content.ReadAsync(buffer)) > 0;)
            {
                total += read;
            }

            Assert.Equal(Length, total);
            await client.DeleteAsync(bucket.Name, "k");
        }
    }

    [Fact]
    public async Task Steady_uploads_put_nothing_on_the_large_object_heap()
    {
        var bucket = await minio.CreateBucketAsync();
        using var client = new S3Client(ClientTest.OptionsFor(minio.Url));
        Task UploadAsync() => Task.WhenAll(Enumerable.Range(0, 8).Select(async worker =>
        {
            foreach (var length in (int[])[200_000, 200_000, 200_000, 11 << 20])
            {
                await client.UploadAsync(bucket.Name, $"{worker}", new Payload(1, length), worker % 2 == 0 ? length : null);
            }
        }));
        await UploadAsync();

        Assert.InRange(await Allocation.OnLargeObjectHeapAsync(UploadAsync), long.MinValue, 1000);

        // The measure itself must be able to see a large object.
        Assert.InRange(await Allocation.OnLargeObjectHeapAsync(() => Task.FromResult(new byte[100_000])), 99_000, 101_000);
    }
}
