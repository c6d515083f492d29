namespace TransferWorker.Pipeline.Workers;

/// <summary>Lends idle workers to a message that stands for many items.</summary>
internal interface IWorkerLender
{
    /// <summary>Whether a message waits for a worker, so that a borrowed one should be given back.</summary>
    bool IsWorkerWanted { get; }

    /// <summary>Runs a job, which must not throw, on an idle worker. False if there is none to spare.</summary>
    bool TryLend(Func<Task> job);
}
