using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>Sends a batch until each of its rows is indexed, found there already, or rejected for good.</summary>
internal sealed class BulkSender(SearchCluster cluster, LogTally tally, TimeProvider clock)
{
    private const int MostTries = 5;

    private static readonly TimeSpan FirstRetry = TimeSpan.FromMilliseconds(200);
    private static readonly TimeSpan LongestRetry = TimeSpan.FromSeconds(2);

    // These are about the index, not the row: every row of every log would get them.
    private static readonly string[] ErrorsOfTheIndex =
        ["index_not_found_exception", "index_closed_exception", "invalid_index_name_exception", "cluster_block_exception", "validation_exception"];

    public async Task SendAsync(BulkBatch batch, CancellationToken cancellationToken)
    {
        using (batch)
        {
            await SendAsync(batch, batch.Items, cancellationToken);
        }
    }

    private async Task SendAsync(BulkBatch batch, Memory<BulkItem> items, CancellationToken cancellationToken)
    {
        for (var tries = 1; !items.IsEmpty;)
        {
            Failure failure;
            try
            {
                batch.Reply.Start(items);
                if (!await cluster.SendAsync(batch.Slice(items.Span), batch.Reply, isRetry: tries > 1, cancellationToken))
                {
                    await SplitAsync(batch, items, cancellationToken);
                    return;
                }

                var left = Settle(batch, items.Span, out var lastError);
                failure = new Failure(FailureKind.Transient, Stage.Store, Reason.Throttled, $"The cluster could not take {left} rows. {lastError}");

                // A cluster that takes some rows each time is slow, not down.
                (tries, items) = (left < items.Length ? 1 : tries, items[..left]);
            }
            catch (TransferException exception) when (exception.Failure.Kind == FailureKind.Transient)
            {
                failure = exception.Failure;
            }

            if (!items.IsEmpty)
            {
                var delay = Backoff.After(tries, FirstRetry, LongestRetry);
                await (++tries <= MostTries ? Task.Delay(delay, clock, cancellationToken) : throw new TransferException(failure with { Kind = FailureKind.Outage }));
            }
        }
    }

    private async Task SplitAsync(BulkBatch batch, Memory<BulkItem> items, CancellationToken cancellationToken)
    {
        if (items.Span is [var only])
        {
            tally.AddRejected(only.Line, batch.IdOf(only), "The cluster refuses a request with this row alone as too large.");
            return;
        }

        await SendAsync(batch, items[..(items.Length / 2)], cancellationToken);
        await SendAsync(batch, items[(items.Length / 2)..], cancellationToken);
    }

    /// <summary>Counts the rows that are done with, and moves the others to the front. Returns how many those are.</summary>
    private int Settle(BulkBatch batch, Span<BulkItem> items, out string? lastError)
    {
        (var (left, indexed, duplicates), lastError) = ((0, 0, 0), null);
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
                    (items[left++], lastError) = (items[i], batch.Reply.ErrorOf(i));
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
        if (item.Status is 401 or 403 || ErrorsOfTheIndex.Any(type => error.StartsWith(type, StringComparison.Ordinal)))
        {
            throw TransferException.Outage(item.Status is 401 or 403 ? Reason.Forbidden : Reason.Rejected, $"The cluster takes no rows for this index. {error}");
        }

        tally.AddRejected(item.Line, batch.IdOf(item), error);
    }
}
