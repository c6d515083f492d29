using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks;

/// <summary><c>Action: drop</c> deletes the messages that its route matches.</summary>
internal sealed class DropAction : IActionKind
{
    public string Name => "drop";

    public bool ReadsFiles => false;

    public bool StoresItems => false;

    public OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores)
    {
        if (!section.Has("When"))
        {
            section.Report("Action", "Without When, drop would delete every message. Say which, as in 'When: { type: heartbeat }'.");
        }

        return new Nowhere();
    }

    public RouteOutput CreateOutput(RouteSettings route, IServiceProvider services) => new(new Sink());

    private sealed record Nowhere : OutputSettings
    {
        public override string Description => "nowhere";

        public override Proof ProofOfProbe => new("none, as the route drops its messages");
    }

    private sealed class Sink : ISink
    {
        public ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken) => ValueTask.CompletedTask;

        public string Describe(in Item item) => "would be dropped";

        public Task ProbeAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
