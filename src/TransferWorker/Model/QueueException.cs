namespace TransferWorker.Model;

/// <summary>A call that the queue refused or did not answer.</summary>
internal sealed class QueueException(string message, Exception? cause = null) : Exception(message, cause)
{
    /// <summary>Whether the queue works, and objects to this message.</summary>
    public bool RejectsMessage { get; init; }

    public bool IsQueueMissing { get; init; }

    /// <summary>Where a batch was taken in part, the positions of the messages that were not.</summary>
    public IReadOnlyList<int>? NotTaken { get; init; }
}
