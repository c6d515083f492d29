using System.Runtime.CompilerServices;
using Amazon.S3.Model;
using Benchmarks.Contenders.Data;

namespace Benchmarks.Contenders.Operations;

internal static class SdkCalls
{
    public static Operation Put(Order order)
    {
        var (client, keys) = (SdkClients.S3(order), order.Keys);
        return [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))] async ValueTask (number) => await client.PutObjectAsync(
            new PutObjectRequest { BucketName = Order.Bucket, Key = keys[number], InputStream = Noise.Open(number, order.Size), DisablePayloadSigning = true });
    }

    public static Operation RoundTrip(Order order)
    {
        var (client, keys, buffer) = (SdkClients.S3(order), order.Keys, new byte[64 << 10]);
        var transfers = SdkClients.Transfers(client);
        return async number =>
        {
            // Given a path rather than a stream, it sends parts in parallel.
            var upload = SdkClients.Upload(keys[number]);
            upload.FilePath = order.Source;
            await transfers.UploadAsync(upload);
            using (var download = await client.GetObjectAsync(Order.Bucket, keys[number]))
            {
                await Noise.CheckAsync(download.ResponseStream, 0, order.Size, buffer);
            }

            await client.DeleteObjectAsync(Order.Bucket, keys[number]);
        };
    }
}
