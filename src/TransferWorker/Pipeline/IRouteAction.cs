using TransferWorker.Model;

namespace TransferWorker.Pipeline;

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
