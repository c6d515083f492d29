using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>Sends a batch until each of its rows is indexed, found there already, or rejected for good.</summary>
internal sealed class BulkSender(SearchCluster cluster, LogTally tally, TimeProvider clock)
{
    private const int MaxAttempts = 5;

    private static readonly TimeSpan FirstRetryDelay = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan MaxRetryDelay = TimeSpan.FromSeconds(2);

    // These are about the index, not the row: every row of every log would get them.
    private static readonly string[] IndexErrorTypes =
    [
        "index_not_found_exception",
        "index_closed_exception",
        "invalid_index_name_exception",
        "cluster_block_exception",
        "validation_exception",
    ];

    public async Task SendAsync(BulkBatch batch, CancellationToken cancellationToken)
    {
        using (batch)
        {
            await SendAsync(batch, batch.Items, cancellationToken);
        }
    }

    private static bool IsIndexError(string error)
    {
        foreach (var type in IndexErrorTypes)
        {
            if (error.StartsWith(type, StringComparison.Ordinal))
            {
                return true;
            }
        }

        return false;
    }

    private async Task SendAsync(BulkBatch batch, Memory<BulkItem> items, CancellationToken cancellationToken)
    {
        var attempt = 1;
        while (!items.IsEmpty)
        {
            Failure failure;
            try
            {
                batch.Reply.Start(items);
                var fits = await cluster.SendAsync(batch.Slice(items.Span), batch.Reply, isRetry: attempt > 1, cancellationToken);
                if (!fits)
                {
                    await SendInHalvesAsync(batch, items, cancellationToken);
                    return;
                }

                var left = TallyAndCompact(batch, items.Span, out var lastError);
                if (left == 0)
                {
                    return;
                }

                // A cluster that takes some rows each time is slow, not down.
                if (left < items.Length)
                {
                    attempt = 1;
                }

                items = items[..left];
                var detail = $"The cluster could not take {left} rows. {lastError}";
                failure = new Failure(FailureKind.Transient, Stage.Store, Reason.Throttled, detail);
            }
            catch (TransferException exception) when (exception.Failure.Kind == FailureKind.Transient)
            {
                failure = exception.Failure;
            }

            if (attempt == MaxAttempts)
            {
                throw new TransferException(failure with { Kind = FailureKind.Outage });
            }

            await Task.Delay(Backoff.After(attempt, FirstRetryDelay, MaxRetryDelay), clock, cancellationToken);
            attempt++;
        }
    }

    private async Task SendInHalvesAsync(BulkBatch batch, Memory<BulkItem> items, CancellationToken cancellationToken)
    {
        if (items.Length == 1)
        {
            var only = items.Span[0];
            tally.AddRejected(only.Line, batch.IdOf(only), "The cluster refuses a request with this row alone as too large.");
            return;
        }

        var half = items.Length / 2;
        await SendAsync(batch, items[..half], cancellationToken);
        await SendAsync(batch, items[half..], cancellationToken);
    }

    /// <summary>Counts the finished rows, and moves those to retry to the front. Returns how many are to be retried.</summary>
    private int TallyAndCompact(BulkBatch batch, Span<BulkItem> items, out string? lastError)
    {
        var left = 0;
        var indexed = 0;
        var duplicates = 0;
        lastError = null;
        for (var i = 0; i < items.Length; i++)
        {
            switch (items[i].Status)
            {
                case >= 200 and < 300:
                    indexed++;
                    break;
                case 409:
                    duplicates++;
                    break;
                case 429 or >= 500:
                case 403 when RefusalText.IsThrottling(403, batch.Reply.ErrorOf(i)):
                    lastError = batch.Reply.ErrorOf(i);
                    items[left] = items[i];
                    left++;
                    break;
                default:
                    Reject(batch, items[i], batch.Reply.ErrorOf(i));
                    break;
            }
        }

        tally.Add(RowOutcome.Indexed, indexed);
        tally.Add(RowOutcome.Duplicate, duplicates);
        return left;
    }

    private void Reject(BulkBatch batch, BulkItem item, string error)
    {
        var isForbidden = item.Status is 401 or 403;
        if (isForbidden || IsIndexError(error))
        {
            var reason = isForbidden ? Reason.Forbidden : Reason.Rejected;
            throw TransferException.Outage(reason, $"The cluster takes no rows for this index. {error}");
        }

        tally.AddRejected(item.Line, batch.IdOf(item), error);
    }
}
