using TransferWorker.Model;

namespace TransferWorker.Pipeline.Stages;

/// <summary>Counts how a list's items ended, and keeps the failure that decides the message's fate.</summary>
internal sealed class ListTally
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
            ConsecutiveTransientFailures = failure.Kind == FailureKind.Permanent ? 0 : ConsecutiveTransientFailures + 1;
            if (failure.Outranks(_deciding))
            {
                _deciding = failure;
                _decidingItem = item;
            }
        }
    }
}
