using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Batching;

internal enum FateKind
{
    Stored,
    GivenUp,
    HandedBack,
}

/// <summary>What becomes of a batch's messages. Of a list's several batches, the highest kind decides.</summary>
internal readonly record struct Fate(FateKind Kind, Outcome Outcome = default, Failure? Failure = null, TimeSpan Delay = default);

/// <summary>Stands in a batch for some lines of a list. The queue never hears of it.</summary>
internal sealed class BatchedRun(BatchedList list, Row row, int lines)
    : Delivery(list.Delivery.Message, list.Delivery.Handler, list.Delivery.ReceivedAt)
{
    public BatchedList List => list;

    public Row Row => row;

    public int Lines => lines;
}

/// <summary>A message whose elements are lines of one batch or several. It leaves with the last of them.</summary>
internal sealed class BatchedList(Delivery delivery, int runs, Failure? failure)
{
    private readonly Lock _lock = new();
    private int _unfinished = runs;
    private Fate _fate = failure is null ? new(FateKind.Stored, Outcome.Skipped) : new(FateKind.GivenUp, Failure: failure);

    public Delivery Delivery => delivery;

    /// <summary>Returns the message's fate if that was its last run.</summary>
    public Fate? EndRun(Fate fate)
    {
        lock (_lock)
        {
            if (fate.Kind > _fate.Kind || (fate.Kind == _fate.Kind && fate.Outcome < _fate.Outcome))
            {
                _fate = fate;
            }

            return --_unfinished == 0 ? _fate : null;
        }
    }
}
