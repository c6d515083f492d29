using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Actions.Index.Bulk;
using TransferWorker.Actions.Index.Logs;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;

namespace TransferWorker.Actions.Index;

/// <summary>Streams each CloudFront log that a message asks for into a search index.</summary>
internal sealed class IndexAction(RouteSettings route, SearchCluster cluster, BlockPool pool, AllowList sources, TimeProvider clock) : FileAction(route, sources, clock), IDisposable
{
    // One is on its way while the next is parsed.
    private const int BatchesAtOnce = 2;

    private readonly IndexSettings _settings = (IndexSettings)route.Output;
    private readonly ObjectPool<BulkBatch> _batches = new();

    public override Task ProbeAsync(CancellationToken cancellationToken) => cluster.ProbeAsync(cancellationToken);

    public void Dispose() => cluster.Dispose();

    protected override string Preview(FileJob job) => $"the index {_settings.Index} at {_settings.Cluster}";

    protected override async ValueTask<Completion> ProcessAsync(FileJob job, IWorkContext work, CancellationToken cancellationToken)
    {
        var tally = new LogTally(Route.Name, job.Address, work);
        using var file = await OpenSourceAsync(job.Address, cancellationToken);
        using var log = new PlainLog();
        try
        {
            await log.OpenAsync(file, _settings.MaxLogSize, cancellationToken);
            using var rows = new LogReader(log.Pipe, _settings.Columns, job.Address.ToString(), tally.Malformed);
            var (sender, bytes) = (new BulkSender(cluster, tally, Clock), 0L);
            await ParallelParts.RunAsync(BatchesAtOnce, async batches => bytes = await FillBatchesAsync(rows, sender, batches), cancellationToken);
            return rows.IsCutShort
                ? throw TransferException.Permanent(Stage.Source, Reason.Truncated, $"It ends in the middle of line {rows.Line}. The {rows.Rows} rows before that were sent.")
                : tally.Conclude(rows.Rows, bytes);
        }
        catch (TransferException exception) when (exception.Failure is { Stage: Stage.Source } failure && !failure.Detail.Contains(job.Address.ToString(), StringComparison.Ordinal))
        {
            throw new TransferException(new Failure(failure.Kind, failure.Stage, failure.Reason, $"{job.Address}: {failure.Detail}"));
        }
    }

    /// <summary>Returns the bytes of all documents.</summary>
    private async Task<long> FillBatchesAsync(LogReader rows, BulkSender sender, ParallelParts batches)
    {
        var (starts, bytes) = (new ActionStarts(_settings.Index), 0L);
        BulkBatch? batch = null;
        try
        {
            while (await rows.FillAsync(batches.Token))
            {
                while (rows.TryReadRow())
                {
                    var start = starts.For(rows.Time);
                    while (batch?.TryAdd(start, rows.Id, rows.Document.Span, rows.Line) != true)
                    {
                        await SendAsync();
                        batch = _batches.Take() ?? new BulkBatch(_batches);
                        await batch.OpenAsync(pool, Math.Max(_settings.BulkSize, BulkBatch.SizeOf(start, rows.Document.Length)), batches.Token);
                    }

                    bytes += rows.Document.Length;
                }
            }

            await SendAsync();
            return bytes;
        }
        finally
        {
            batch?.Dispose();
        }

        Task SendAsync()
        {
            (var full, batch) = (batch, null);
            return full is null ? Task.CompletedTask : batches.AddAsync(sender.SendAsync(full, batches.Token));
        }
    }

    /// <summary>Rows are only roughly in order, so the index's name is kept for each hour of the day.</summary>
    private sealed class ActionStarts(IndexName index)
    {
        private readonly (long Hour, byte[]? Bytes)[] _byHourOfDay = new (long, byte[]?)[24];

        public byte[] For(DateTime time)
        {
            var hour = index.HasDate ? time.Ticks / TimeSpan.TicksPerHour : 0;
            ref var kept = ref _byHourOfDay[hour % 24];
            kept = kept.Hour == hour && kept.Bytes is not null ? kept : (hour, index.ActionStart(time));
            return kept.Bytes!;
        }
    }
}
