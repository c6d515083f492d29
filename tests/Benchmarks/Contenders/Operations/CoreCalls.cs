using System.Runtime.CompilerServices;
using Benchmarks.Contenders.Data;
using Storage.Core.S3;

namespace Benchmarks.Contenders.Operations;

internal static class CoreCalls
{
    public static Operation Put(Order order)
    {
        var (client, keys) = (Client(order), order.Keys);
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (number) =>
            await client.PutAsync(Order.Bucket, keys[number], Noise.Slice(number, 0, order.Size));
    }

    public static Operation RoundTrip(Order order)
    {
        var (client, keys, buffer) = (Client(order), order.Keys, new byte[64 << 10]);
        return async number =>
        {
            await using var file = File.OpenRead(order.Source);
            await client.UploadAsync(Order.Bucket, keys[number], file);
            using (var download = await client.GetAsync(Order.Bucket, keys[number]))
            {
                await Noise.CheckAsync(download.Content, 0, order.Size, buffer);
            }

            await client.DeleteAsync(Order.Bucket, keys[number]);
        };
    }

    private static S3Client Client(Order order) => new(new S3ClientOptions
    {
        Credentials = new S3Credentials(Order.AccessKey, Order.SecretKey),
        Endpoint = new Uri(order.S3Url),
        PartSize = Order.PartSize,
        PartConcurrency = Order.PartConcurrency,
    });
}
