using System.Text;
using System.Text.Json;
using System.Threading.Channels;
using Amazon.S3;
using Amazon.SQS;
using Amazon.SQS.Model;

namespace Benchmarks.Contenders.Workers;

/// <summary>The usual consumer, written well: shared clients, a bounded pool, batched deletes. It has no heartbeat and no metrics.</summary>
internal static class ConventionalWorker
{
    private static readonly TimeSpan BatchWait = TimeSpan.FromMilliseconds(20);

    public static Task ArchiveAsync(Order order) => RunAsync(order, (message, s3) =>
    {
        var key = JsonSerializer.Deserialize(message.Body, MessageJson.Default.EventMessage)!.ToKey();
        return PutAsync(s3, order, key, Encoding.UTF8.GetBytes(message.Body), "application/json");
    });

    public static async Task TransferAsync(Order order)
    {
        using var http = new HttpClient();
        await RunAsync(order, async (message, s3) =>
        {
            var url = JsonSerializer.Deserialize(message.Body, MessageJson.Default.FileMessage)!.Url;
            using var response = await http.GetAsync(url, HttpCompletionOption.ResponseHeadersRead);

            // One array of the right size: the SDK can retry only a stream that seeks.
            var bytes = new byte[response.EnsureSuccessStatusCode().Content.Headers.ContentLength!.Value];
            await (await response.Content.ReadAsStreamAsync()).ReadExactlyAsync(bytes);
            await PutAsync(s3, order, Path.GetFileName(url.LocalPath), bytes, response.Content.Headers.ContentType?.MediaType);
        });
    }

    private static async Task PutAsync(IAmazonS3 s3, Order order, string key, byte[] bytes, string? contentType)
    {
        var request = SdkClients.Put(order, key);
        request.InputStream = new MemoryStream(bytes);
        request.ContentType = contentType;
        await s3.PutObjectAsync(request);
    }

    private static async Task RunAsync(Order order, Func<Message, IAmazonS3, Task> store)
    {
        using var sqs = SdkClients.Sqs(order);
        using var s3 = SdkClients.S3(order);
        var (received, stored) = (Channel.CreateBounded<Message>(order.Concurrency), Channel.CreateBounded<Message>(4 * order.Concurrency));
        var heap = HeapReport.Start();

        // A failure in any stage ends the process, as it spoils the measurement.
        await foreach (var stage in Task.WhenEach(ReceiveAsync(), WorkAsync(), DeleteAsync(sqs, order.QueueUrl, stored.Reader)))
        {
            await stage;
        }

        heap.PrintChange();

        async Task ReceiveAsync()
        {
            await Polling.RunAsync(sqs, order.QueueUrl, async messages =>
            {
                foreach (var message in messages)
                {
                    await received.Writer.WriteAsync(message);
                }
            });
            received.Writer.Complete();
        }

        async Task WorkAsync()
        {
            await Parallel.ForEachAsync(received.Reader.ReadAllAsync(), new ParallelOptions { MaxDegreeOfParallelism = order.Concurrency }, async (message, token) =>
            {
                await store(message, s3);
                await stored.Writer.WriteAsync(message, token);
            });
            stored.Writer.Complete();
        }
    }

    private static Task DeleteAsync(IAmazonSQS sqs, string queueUrl, ChannelReader<Message> stored) => Parallel.ForEachAsync(
        BatchesAsync(stored), new ParallelOptions { MaxDegreeOfParallelism = Polling.Pollers }, async (batch, _) => await Polling.DeleteAsync(sqs, queueUrl, batch));

    private static async IAsyncEnumerable<List<Message>> BatchesAsync(ChannelReader<Message> stored)
    {
        while (await stored.WaitToReadAsync())
        {
            if (stored.Count < Polling.BatchSize)
            {
                await Task.Delay(BatchWait);
            }

            var batch = new List<Message>(Polling.BatchSize);
            while (batch.Count < Polling.BatchSize && stored.TryRead(out var message))
            {
                batch.Add(message);
            }

            yield return batch;
        }
    }
}
