namespace TransferWorker.Model;

/// <summary>Why a batch was closed and written.</summary>
internal enum BatchCause
{
    Size,
    Messages,
    Age,
    Memory,

    /// <summary>The replicas together were near the queue's limit on messages in flight.</summary>
    InFlight,
    Shutdown,

    /// <summary>With <c>--until-empty</c>, the queue had no more.</summary>
    Drained,
}
