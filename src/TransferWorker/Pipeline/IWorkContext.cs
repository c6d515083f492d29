using Microsoft.Extensions.Logging;
using TransferWorker.Model;

namespace TransferWorker.Pipeline;

/// <summary>What the pipeline offers to a message that stands for many files or rows.</summary>
internal interface IWorkContext
{
    ILogger Log { get; }

    /// <summary>Whether a message waits for a worker, so that a borrowed one should end its errand.</summary>
    bool IsWorkerWanted { get; }

    /// <summary>Runs an errand, which must not throw, on an idle worker. False if there is none to spare.</summary>
    bool TryBorrowWorker(Func<Task> errand);

    /// <summary>Counts objects and bytes now, which the message's own completion then leaves out.</summary>
    void CountProgress(Completion completion);

    void CountRows(RowOutcome outcome, long count);
}
