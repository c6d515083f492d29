namespace TransferWorker.Model;

internal enum FailureKind
{
    /// <summary>May go away. Retried until the message's attempts are spent.</summary>
    Transient,

    /// <summary>Will not go away. Dead-lettered.</summary>
    Permanent,

    /// <summary>The destination's fault, unless it stores other messages meanwhile. Pauses the route, and spends no attempt.</summary>
    Outage,

    /// <summary>The work was not really tried, or its whole source failed. The message waits, and spends no attempt.</summary>
    Deferred,
}
