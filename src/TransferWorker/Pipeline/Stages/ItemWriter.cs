using System.Runtime.CompilerServices;
using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>Writes the items of one list. It retries and waits in place, since giving up would throw away the items done so far.</summary>
internal sealed class ItemWriter(Func<Item, CancellationToken, ValueTask> write, bool spansHosts, TimeProvider clock, CancellationToken stop)
{
    private const int MaxTriesWhenThrottled = 8;

    private static readonly TimeSpan MaxWaitForHost = TimeSpan.FromMinutes(1);
    private static readonly TimeSpan MaxWaitInOutage = TimeSpan.FromSeconds(5);

    // The writes that are running, or got as far as their host.
    private int _begun;

    /// <summary>Returns the item's own failure, and throws one that ends the whole list.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Failure?> AttemptAsync(Item item)
    {
        Failure? earlier = null;
        for (var tries = 1; ; tries++)
        {
            if (await WriteInTurnAsync(item) is not { } failure)
            {
                return null;
            }

            var isThrottled = failure.Reason == Reason.Throttled && failure.RetryAfter <= MaxWaitForHost;
            if (!(isThrottled ? tries < MaxTriesWhenThrottled : QuickRetry.IsAllowed(failure, tries)))
            {
                if (EndsList(failure))
                {
                    throw new TransferException(failure);
                }

                return QuickRetry.ChooseOutcome(earlier, failure);
            }

            earlier = failure.Line is null ? failure : earlier;
            await Task.Delay(failure.RetryAfter + (QuickRetry.FirstDelay * tries), clock, stop);
        }
    }

    private static bool EndsList(Failure failure) => failure is { Kind: FailureKind.Outage, MayBeAboutKey: false };

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Failure?> WriteInTurnAsync(Item item)
    {
        var failure = await TryWriteAsync(item);
        while (failure?.Line is { } line)
        {
            var hasNothingToLose = Interlocked.Decrement(ref _begun) == 0;
            if (failure.RetryAfter > MaxWaitForHost || (spansHosts && failure.Reason is not (Reason.Busy or Reason.Throttled)))
            {
                return GiveUpOnHost(failure);
            }

            // Such a list waits as a message does, without a worker.
            if (hasNothingToLose)
            {
                throw new TransferException(failure);
            }

            using var turn = line.Join();
            if (!await TryWaitForAsync(turn))
            {
                return GiveUpOnHost(failure);
            }

            failure = await TryWriteAsync(item with { Turn = turn });
        }

        return failure;
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Failure?> TryWriteAsync(Item item)
    {
        Interlocked.Increment(ref _begun);
        try
        {
            await write(item, stop);
            return null;
        }
        catch (TransferException exception)
        {
            return exception.Failure;
        }
    }

    private Failure GiveUpOnHost(Failure refusal)
    {
        if (!spansHosts)
        {
            throw new TransferException(refusal);
        }

        return refusal;
    }

    private async Task<bool> TryWaitForAsync(ITurn turn)
    {
        // A few bad files in a row look like an outage, and must not keep the rest of the list waiting.
        turn.Insist();
        do
        {
            await turn.WaitAsync(MaxWaitInOutage, stop);
            stop.ThrowIfCancellationRequested();
        }
        while (!turn.HasCome && !turn.IsSourceDown);

        return turn.HasCome;
    }
}
