using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>Counts how a list's items ended, and keeps the failure that decides the message's fate.</summary>
internal sealed class ListTally(bool spansHosts)
{
    private const int MaxConsecutiveTransientFailures = 50;

    private readonly Lock _lock = new();
    private int _totalCount;
    private int _failedCount;
    private Failure? _deciding;
    private Item _decidingItem;

    public int ConsecutiveTransientFailures { get; private set; }

    /// <summary>So many transient failures in a row are the source's, and the remaining items would only wait for the same.</summary>
    public bool IsHopeless => ConsecutiveTransientFailures >= MaxConsecutiveTransientFailures;

    /// <summary>Null if no item has failed.</summary>
    public ListFailure? Failure => _deciding is null ? null : new ListFailure(_decidingItem, _deciding, _failedCount, _totalCount);

    public void AddSuccess()
    {
        lock (_lock)
        {
            _totalCount++;
            ConsecutiveTransientFailures = 0;
        }
    }

    public void AddFailure(in Item item, Failure failure)
    {
        lock (_lock)
        {
            _totalCount++;
            _failedCount++;
            var mayBeShared = spansHosts ? failure.Kind == FailureKind.Outage : failure.Kind != FailureKind.Permanent;
            ConsecutiveTransientFailures = mayBeShared ? ConsecutiveTransientFailures + 1 : 0;

            // An item that was really tried counts for more than one that found its host closed, or attempts would never be spent.
            var isFirstTried = _deciding?.Line is not null && failure is { Line: null, Kind: not FailureKind.Permanent };
            if (failure.Outranks(_deciding) || isFirstTried)
            {
                _deciding = failure;
                _decidingItem = item;
            }
        }
    }
}
