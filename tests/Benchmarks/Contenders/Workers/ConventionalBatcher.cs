using System.IO.Compression;
using System.Text;
using System.Text.Json;
using Amazon.S3;
using Amazon.SQS;
using Amazon.SQS.Model;

namespace Benchmarks.Contenders.Workers;

/// <summary>
/// The usual batcher: a MemoryStream and a GZipStream for each partition. It keeps only the receipts of its messages, and has no
/// heartbeat and no metrics. It writes a batch at 16 MiB, and all of them when a poll finds the queue empty.
/// </summary>
internal sealed class ConventionalBatcher(Order order, IAmazonSQS sqs, IAmazonS3 s3)
{
    private const int MaxSize = 16 << 20;

    // As in our worker.
    private static readonly ZLibCompressionOptions Level = new() { CompressionLevel = 3 };

    private readonly Dictionary<string, Batch> _open = [];

    public static async Task RunAsync(Order order)
    {
        using var sqs = SdkClients.Sqs(order);
        using var s3 = SdkClients.S3(order);
        var batcher = new ConventionalBatcher(order, sqs, s3);
        var heap = HeapReport.Start();
        await Polling.RunAsync(sqs, order.QueueUrl, messages => batcher.WriteAsync(batcher.Add(messages)), () => batcher.WriteAsync(batcher.TakeAll()));
        heap.PrintChange();
    }

    /// <summary>Returns the batches that are now full.</summary>
    private List<Batch> Add(List<Message> messages)
    {
        List<Batch> full = [];
        foreach (var message in messages)
        {
            var partition = JsonSerializer.Deserialize(message.Body, MessageJson.Default.TenantEvent)!.ToPartition();
            lock (_open)
            {
                if (!_open.TryGetValue(partition, out var batch))
                {
                    _open[partition] = batch = new Batch(partition);
                }

                batch.Add(message);
                if (batch.Size >= MaxSize && _open.Remove(partition))
                {
                    full.Add(batch);
                }
            }
        }

        return full;
    }

    private List<Batch> TakeAll()
    {
        lock (_open)
        {
            List<Batch> all = [.. _open.Values];
            _open.Clear();
            return all;
        }
    }

    private async Task WriteAsync(List<Batch> batches)
    {
        if (batches.Count == 0)
        {
            return;
        }

        var limit = new ParallelOptions { MaxDegreeOfParallelism = order.Concurrency };
        await Parallel.ForEachAsync(batches, limit, async (batch, token) =>
        {
            var request = SdkClients.Put(order, $"{batch.Partition}/{Guid.NewGuid():N}.jsonl.gz");
            request.InputStream = batch.Finish();
            await s3.PutObjectAsync(request, token);
        });

        var deletes = batches.SelectMany(batch => batch.Receipts).Chunk(Polling.BatchSize);
        await Parallel.ForEachAsync(deletes, limit, async (receipts, _) => await Polling.DeleteAsync(sqs, order.QueueUrl, receipts));
    }

    private sealed class Batch : IDisposable
    {
        private readonly MemoryStream _bytes = new();
        private readonly GZipStream _gzip;

        public Batch(string partition)
        {
            Partition = partition;
            _gzip = new GZipStream(_bytes, Level, leaveOpen: true);
        }

        public string Partition { get; }

        public int Size { get; private set; }

        public List<string> Receipts { get; } = [];

        public void Add(Message message)
        {
            var line = Encoding.UTF8.GetBytes(message.Body);
            _gzip.Write(line);
            _gzip.Write("\n"u8);
            Size += line.Length + 1;
            Receipts.Add(message.ReceiptHandle);
        }

        public MemoryStream Finish()
        {
            Dispose();
            _bytes.Position = 0;
            return _bytes;
        }

        public void Dispose() => _gzip.Dispose();
    }
}
