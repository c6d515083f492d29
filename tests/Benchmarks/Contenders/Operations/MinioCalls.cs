using System.Runtime.CompilerServices;
using Benchmarks.Contenders.Data;
using Minio;
using Minio.DataModel.Args;

namespace Benchmarks.Contenders.Operations;

internal static class MinioCalls
{
    public static Operation Put(Order order)
    {
        var (client, keys) = (Client(order), order.Keys);
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (number) => await client.PutObjectAsync(
            new PutObjectArgs().WithBucket(Order.Bucket).WithObject(keys[number]).WithStreamData(Noise.Open(number, order.Size)).WithObjectSize(order.Size));
    }

    public static Operation RoundTrip(Order order)
    {
        var (client, keys, buffer) = (Client(order), order.Keys, new byte[64 << 10]);
        return async number =>
        {
            await client.PutObjectAsync(new PutObjectArgs().WithBucket(Order.Bucket).WithObject(keys[number]).WithFileName(order.Source));
            await client.GetObjectAsync(
                new GetObjectArgs().WithBucket(Order.Bucket).WithObject(keys[number]).WithCallbackStream((stream, _) => Noise.CheckAsync(stream, 0, order.Size, buffer)));
            await client.RemoveObjectAsync(new RemoveObjectArgs().WithBucket(Order.Bucket).WithObject(keys[number]));
        };
    }

    private static IMinioClient Client(Order order) =>
        new MinioClient().WithEndpoint(new Uri(order.S3Url).Authority).WithSSL().WithRegion(Order.Region).WithCredentials(Order.AccessKey, Order.SecretKey).Build();
}
