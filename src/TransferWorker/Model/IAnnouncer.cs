namespace TransferWorker.Model;

/// <summary>Tells the next service what a route has done. As an after-step, it announces a message that is stored.</summary>
/// <remarks>A task ends when its events are safe in their queue. It waits out any failure, until it is cancelled.</remarks>
internal interface IAnnouncer : IAfterStep
{
    bool IsPerFile { get; }

    IOutboxState Outbox { get; }

    /// <summary>Renders the route's <c>Notify.Fields</c>. One that has no value is left out, and gives the problem.</summary>
    KeyValuePair<string, string>[] RenderFields(in Item item, out Failure? problem);

    /// <summary>Renders them all, or throws the problem.</summary>
    KeyValuePair<string, string>[] RequireFields(in Item item)
    {
        var fields = RenderFields(item, out var problem);
        if (problem is not null)
        {
            throw new TransferException(problem);
        }

        return fields;
    }

    Task AnnounceFileAsync(MessageContent message, Origin file, Report report, CancellationToken cancellationToken);

    Task AnnounceBatchAsync(WrittenObject written, int rows, CancellationToken cancellationToken);

    /// <summary>The report is null if the message failed before any work began, or in a batch.</summary>
    Task AnnounceFailureAsync(QueueMessage message, Report? report, Failure failure, CancellationToken cancellationToken);
}

/// <summary>How the events that wait for their queue are doing.</summary>
internal interface IOutboxState
{
    /// <summary>It has room again, or <see cref="Trouble"/> has changed.</summary>
    event Action? Changed;

    /// <summary>Whether the route must start no more messages.</summary>
    bool IsFull { get; }

    /// <summary>Set while events wait for a queue that fails.</summary>
    Failure? Trouble { get; }

    int FailedCallsInARow { get; }

    /// <summary>Outlasts <see cref="Trouble"/>, which ends when a stop cancels the events.</summary>
    Failure? LastFailure { get; }
}
