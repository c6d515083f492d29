namespace TransferWorker.Model;

internal enum FailureKind
{
    /// <summary>May go away. Retried until the message's attempts are spent.</summary>
    Transient,

    /// <summary>Will not go away. Dead-lettered.</summary>
    Permanent,

    /// <summary>The destination's fault. Pauses the route, and dead-letters nothing.</summary>
    Outage,

    /// <summary>The work was not really tried. Returned, and never dead-lettered.</summary>
    Deferred,
}
