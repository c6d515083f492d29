using Storage.Core.S3;

namespace Storage.Core.Tests.S3;

[Collection(typeof(Alone))]
public sealed class AllocationTests(MinioTlsServer minio)
{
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
