namespace TransferWorker.Model;

/// <summary>Where a failure happened. In snake case these are metric labels and part of dead letters, so they are never renamed.</summary>
internal enum Stage
{
    Receive,
    Message,
    Source,
    Image,
    Store,
    Heartbeat,
    Acknowledge,
    Notify,
}
