using Microsoft.Extensions.Logging;
using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Index.Bulk;
using TransferWorker.Actions.Sinks.Index.Logs;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.Sinks.Index;

/// <summary>Parses a log as it streams, and sends its rows in batches.</summary>
internal sealed class IndexSink(
    string route,
    IndexSettings settings,
    SearchCluster cluster,
    BlockPool pool,
    TransferMetrics metrics,
    TimeProvider clock,
    ILogger<IndexSink> log)
    : ISink, IDisposable
{
    // One is on its way while the next is parsed.
    private const int BatchesAtOnce = 2;

    private readonly RouteMetrics _metrics = metrics.ForRoute(route);
    private readonly ObjectPool<BulkBatch> _batches = new();
    private readonly SuspectLogs _suspects = new();

    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        using var file = await item.OpenAsync(cancellationToken);
        var name = item.Address!.ToString();
        try
        {
            var result = await IndexAsync(file, name, cancellationToken);
            receipt.Add(result);
            if (receipt.Objects is not null)
            {
                receipt.AddObject(new WrittenObject(Key: null, result) { Size = result.Bytes });
            }
        }
        catch (TransferException exception) when (LacksFileName(exception.Failure, name))
        {
            throw new TransferException(exception.Failure with { Detail = $"{name}: {exception.Failure.Detail}", RetryAfter = default });
        }
    }

    public string Describe(in Item item) => $"the index {settings.Index} at {settings.Cluster}";

    public Task ProbeAsync(CancellationToken cancellationToken) => cluster.ProbeAsync(cancellationToken);

    public void Dispose() => cluster.Dispose();

    private static bool LacksFileName(Failure failure, string name) =>
        failure.Stage == Stage.Source && !failure.Detail.Contains(name, StringComparison.Ordinal);

    private async Task<Completion> IndexAsync(SourceStream file, string name, CancellationToken cancellationToken)
    {
        using var plain = new PlainLog();
        await plain.OpenAsync(file, settings.MaxLogSize, cancellationToken);

        var tally = new LogTally(name, _suspects, _metrics, log);
        var sender = new BulkSender(cluster, tally, clock);
        using var rows = new LogReader(plain.Pipe, settings.Columns, name, tally.AddMalformed);
        var bytes = 0L;
        await ParallelParts.RunAsync(
            BatchesAtOnce, async sends => bytes = await SendRowsAsync(rows, sender, file.Owner, sends), cancellationToken);
        if (rows.IsCutShort)
        {
            throw TransferException.Permanent(
                Stage.Source, Reason.Truncated, $"It ends in the middle of line {rows.Line}. The {rows.Rows} rows before that were sent.");
        }

        return tally.Conclude(rows.Rows, bytes);
    }

    /// <summary>Returns the bytes of all documents.</summary>
    private async Task<long> SendRowsAsync(LogReader rows, BulkSender sender, BufferOwner owner, ParallelParts sends)
    {
        var starts = new ActionStartCache(settings.Index);
        var bytes = 0L;
        BulkBatch? batch = null;
        try
        {
            while (await rows.FillAsync(sends.Token))
            {
                while (rows.TryReadRow())
                {
                    var start = starts.GetOrAdd(rows.Time);
                    while (batch is null || !batch.TryAdd(start, rows.Id, rows.Document.Span, rows.Line))
                    {
                        await SendBatchAsync();
                        var capacity = Math.Max(settings.BulkSize, BulkBatch.SizeOf(start, rows.Document.Length));
                        batch = _batches.Take() ?? new BulkBatch(_batches);
                        await batch.OpenAsync(pool, capacity, owner, sends.Token);
                    }

                    bytes += rows.Document.Length;
                }
            }

            await SendBatchAsync();
            return bytes;
        }
        finally
        {
            batch?.Dispose();
        }

        // The sender takes the batch over, and disposes it.
        Task SendBatchAsync()
        {
            var full = batch;
            batch = null;
            return full is null ? Task.CompletedTask : sends.AddAsync(sender.SendAsync(full, sends.Token));
        }
    }
}
