using Storage.Core.Keys;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Actions;

/// <summary>An entry under <c>Routes</c>.</summary>
internal sealed record RouteSettings
{
    public required string Name { get; init; }

    /// <summary>Null for a route that only the gateway feeds.</summary>
    public required QueueLocation? Queue { get; init; }

    public required QueueLocation? DeadLetterQueue { get; init; }

    public required IActionKind Action { get; init; }

    public required BodyEncoding[] Decode { get; init; }

    public required TextTemplate Source { get; init; }

    public required FileFilter Files { get; init; }

    public required OutputSettings Output { get; init; }

    public required long MaxSize { get; init; }

    public required EventKeys EventKeys { get; init; }

    public required DeliveryPolicy Policy { get; init; }
}
