using TransferWorker.Queues;

namespace TransferWorker.Pipeline;

/// <summary>In snake case, the <c>outcome</c> label. Of the first three, the lowest speaks for a message with several files.</summary>
internal enum Outcome
{
    Stored,
    Skipped,
    Ignored,
    Retried,
    DeadLettered,
}

internal readonly record struct Completion(Outcome Outcome, long Bytes = 0, int Objects = 0)
{
    public static Completion Skipped => new(Outcome.Skipped, Objects: 1);

    public static Completion Ignored => new(Outcome.Ignored);

    public static Completion Stored(long bytes) => new(Outcome.Stored, bytes, Objects: 1);

    public Completion And(Completion other) => new(Outcome < other.Outcome ? Outcome : other.Outcome, Bytes + other.Bytes, Objects + other.Objects);
}

/// <summary>What a route does with a message. Failures are <see cref="TransferException"/>.</summary>
internal interface IRouteAction
{
    /// <summary>Returns only once everything the message asks for is stored. Running it twice must do no harm.</summary>
    ValueTask<Completion> RunAsync(QueueMessage message, IWorkContext work, CancellationToken cancellationToken);

    /// <summary>Says, a line for each object, what <see cref="RunAsync"/> would write.</summary>
    Task<IReadOnlyList<string>> PreviewAsync(QueueMessage message, CancellationToken cancellationToken);

    /// <summary>Tries the destination without leaving anything there.</summary>
    Task ProbeAsync(CancellationToken cancellationToken);
}
