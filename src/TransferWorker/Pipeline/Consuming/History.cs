using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>What this process has seen of a message that did not succeed at once.</summary>
internal sealed class History
{
    /// <summary>The failures that were the message's own.</summary>
    public int Attempts { get; set; }

    /// <summary>The failures that were not.</summary>
    public int Postponements { get; set; }

    /// <summary>How often its destination failed to store it.</summary>
    public int Refusals { get; set; }

    public TimeSpan FirstRefusedAt { get; set; }

    /// <summary>Since when it has waited for a source that is down.</summary>
    public TimeSpan? SourceDownSince { get; set; }

    /// <summary>The turn at a host that it waits for, or has been granted.</summary>
    public ITurn? Turn { get; set; }

    public void DropTurn()
    {
        Turn?.Dispose();
        Turn = null;
    }
}
