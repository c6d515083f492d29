using System.Text.Json;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

internal enum Stage
{
    Receive,
    Message,
    Source,
    Image,
    Store,
    Heartbeat,
    Acknowledge,
}

/// <summary>In snake case these are metric labels and part of dead letters, so they are never renamed.</summary>
internal enum Reason
{
    BadMessage,
    Loop,
    NotAllowed,
    NotFound,
    Forbidden,
    TooLarge,
    Rejected,
    Unsupported,
    Unavailable,
    Timeout,
    Throttled,
    Busy,
    Truncated,
    Changed,
    BadImage,
    Collision,
    MissingColumn,
    DiskFull,
    Expired,
    Shutdown,
    Internal,
}

internal enum FailureKind
{
    /// <summary>May pass. Retried until the message's attempts are spent.</summary>
    Transient,

    /// <summary>Will not pass. Dead-lettered.</summary>
    Permanent,

    /// <summary>The destination's fault. Pauses the route, and dead-letters nothing.</summary>
    Outage,

    /// <summary>The work was not really tried. Returned, and never dead-lettered.</summary>
    Deferred,
}

/// <summary>The one value that drives the retry, the log line, the metric label and the dead letter.</summary>
internal sealed record Failure(FailureKind Kind, Stage Stage, Reason Reason, string Detail)
{
    /// <summary>The cause and the remedy, safe to log.</summary>
    public string Detail { get; } = SafeText.Clean(Detail);

    /// <summary>The least wait that the other side asked for.</summary>
    public TimeSpan RetryAfter { get; init; }

    /// <summary>Whether the part that failed has had its quick retries, so that the whole message need not.</summary>
    public bool WasRetried { get; init; }

    public string Label => $"{LabelOf(Stage)}/{LabelOf(Reason)}";

    public static string LabelOf<T>(T value)
        where T : struct, Enum => JsonNamingPolicy.SnakeCaseLower.ConvertName(value.ToString());

    /// <summary>Which of a message's failures decides its fate. While a retry could still store something, it must not be dead-lettered.</summary>
    public static Failure Deciding(Failure? soFar, Failure next) => soFar is null || (soFar.Kind == FailureKind.Permanent && next.Kind != FailureKind.Permanent) ? next : soFar;

    public static TransferException Transient(Stage stage, Reason reason, string detail) => new(new Failure(FailureKind.Transient, stage, reason, detail));

    public static TransferException Permanent(Stage stage, Reason reason, string detail) => new(new Failure(FailureKind.Permanent, stage, reason, detail));

    public static TransferException Deferred(Reason reason, string detail, TimeSpan wait = default) => new(new Failure(FailureKind.Deferred, Stage.Source, reason, detail) { RetryAfter = wait });

    public static TransferException Outage(Reason reason, string detail) => new(new Failure(FailureKind.Outage, Stage.Store, reason, detail));

    public static TransferException BadMessage(string detail) => Permanent(Stage.Message, Reason.BadMessage, detail);

    /// <summary>Explains any exception. One we did not foresee is taken for transient, which loses nothing.</summary>
    public static Failure From(Exception exception, Stage stage) => exception switch
    {
        TransferException known => known.Failure,
        Queues.QueueException queue => new(FailureKind.Transient, stage, queue.IsQueueMissing ? Reason.NotFound : Reason.Unavailable, exception.Message),
        OperationCanceledException => new(FailureKind.Transient, stage, Reason.Timeout, "No answer came in time."),
        _ => new(FailureKind.Transient, stage, Reason.Internal, $"{exception.GetType().Name}: {exception.Message} {exception.StackTrace}"),
    };
}

internal sealed class TransferException(Failure failure) : Exception(failure.Detail)
{
    public Failure Failure => failure;
}
