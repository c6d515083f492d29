using TransferWorker.Actions.Expanders;
using TransferWorker.Actions.Sinks;
using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;

namespace TransferWorker.Actions;

/// <summary>Runs a message through a route's own stages, and says what they would write.</summary>
internal static class DryRun
{
    public static async Task<Proof> DescribeAsync(Route route, QueueMessage message, CancellationToken cancellationToken)
    {
        var sink = new DescribingSink(route.Sink);
        var dryRoute = route with
        {
            Expanders = [new ExampleFileExpander(), .. route.Expanders],
            Sink = sink,
            AfterSteps = [],
        };
        await new MessageFlow(dryRoute, lender: null, TimeProvider.System).RunAsync(message, new Receipt(), cancellationToken);
        var writes = sink.Lines.Count == 0 ? "asks for nothing, and would be ignored" : string.Join("; ", sink.Lines);
        return new Proof(writes, sink.HasSeenFolder ? "that the folder exists, and that each of its files gets a key of its own" : null);
    }
}
