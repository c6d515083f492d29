using TransferWorker.Model;

namespace TransferWorker.Tests.Pipeline.Simulation;

/// <summary>The first pass of a shared queue. It takes the job's own time, as fetching a pointer's payload would.</summary>
internal sealed class SimulatedChooser(Replica replica, SimulatedRoute queue) : IUnwrapper, ISink
{
    public Route Route => new(queue.Name, this, [], this, []);

    public ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        content.Load(message);
        return new(new Item(content, Opener: null!));
    }

    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var job = queue[item.Message.Received.Id];
        await replica.Clock.Sleep(job.Seconds, cancellationToken);
        receipt.Choices = job.Choices != 0 ? job.Choices : throw TransferException.Permanent(Stage.Message, Reason.Unmatched, "No route matches.");
    }

    public Task ProbeAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public string Describe(in Item item) => throw new NotSupportedException();
}
