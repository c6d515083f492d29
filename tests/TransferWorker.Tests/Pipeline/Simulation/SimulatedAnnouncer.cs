using Microsoft.Extensions.Logging.Abstractions;
using TransferWorker.Actions.After;
using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>Sends a job's id, and whether it failed, through the real outbox.</summary>
internal sealed class SimulatedAnnouncer(World world, Replica replica, SimulatedRoute route) : IAnnouncer
{
    private EventOutbox Sender => field ??= new(new SimulatedQueue(world, replica, route) { IsForEvents = true }, replica.Metrics.ForRoute(route.Name), replica.Clock, NullLogger.Instance) { Random = world.Random };

    public bool IsPerFile => false;

    public IOutboxState Outbox => Sender;

    public KeyValuePair<string, string>[] RenderFields(in Item item, out Failure? problem)
    {
        problem = null;
        return [];
    }

    public ValueTask RunAsync(Receipt receipt, CancellationToken cancellationToken) => new(SendAsync(receipt.Message.Received.Id, "stored", cancellationToken));

    public Task AnnounceFailureAsync(QueueMessage message, Report? report, Failure failure, CancellationToken cancellationToken) => SendAsync(message.Id, "failed", cancellationToken);

    public Task AnnounceFileAsync(MessageContent message, Origin file, Report report, CancellationToken cancellationToken) => throw new NotSupportedException();

    public Task AnnounceBatchAsync(WrittenObject written, int rows, CancellationToken cancellationToken) => throw new NotSupportedException();

    private Task SendAsync(string id, string kind, CancellationToken cancellationToken) =>
        Sender.SendAsync(new Event { Message = new(kind) { DeduplicationId = id }, Linger = TimeSpan.FromMilliseconds(100) }, cancellationToken);

    private sealed class Event : OutgoingEvent
    {
        public override bool TryShorten() => false;
    }
}
