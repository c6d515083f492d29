using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Abstractions;
using TransferWorker.Model;
using TransferWorker.Pipeline;

namespace TransferWorker.Tests.Support;

/// <summary>For an action that runs outside a pipeline.</summary>
internal sealed class LoneWorker : IWorkContext
{
    public ILogger Log => NullLogger.Instance;

    public bool IsWorkerWanted => false;

    public bool TryBorrowWorker(Func<Task> errand) => false;

    public void CountRows(RowOutcome outcome, long count)
    {
    }

    public void CountProgress(Completion completion)
    {
    }
}
