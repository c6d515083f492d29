namespace TransferWorker.Model;

/// <summary>Where work that a host cannot take now waits for its turn.</summary>
internal interface IWaitingLine
{
    /// <summary>The caller disposes the turn, whether it was used or not.</summary>
    /// <param name="hasFailed">Whether the work has been tried before, which makes it the poorer probe of a host that is down.</param>
    ITurn Join(bool hasFailed = false);
}

/// <summary>A place in a line. Once granted, it reserves one read for a short while, for whoever opens a file with it.</summary>
internal interface ITurn : IDisposable
{
    bool HasCome { get; }

    bool IsSourceDown { get; }

    /// <summary>Ends when the turn has come, the time is up or the token is cancelled. It never throws.</summary>
    Task WaitAsync(TimeSpan timeout, CancellationToken cancellationToken);

    /// <summary>Stops waiting out an outage: the turn comes as soon as no other request to the host is unanswered.</summary>
    void Insist();
}
