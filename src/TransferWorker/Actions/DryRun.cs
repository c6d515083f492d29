using TransferWorker.Actions.Expanders;
using TransferWorker.Actions.Sinks;
using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;

namespace TransferWorker.Actions;

/// <summary>Runs a message through a route's own stages, and says what they would write.</summary>
internal static class DryRun
{
    /// <summary>A line for each item.</summary>
    public static async Task<IReadOnlyList<string>> DescribeAsync(Route route, QueueMessage message, CancellationToken cancellationToken)
    {
        var sink = new DescribingSink(route.Sink);
        var dryRoute = route with
        {
            Expanders = [new ExampleFileExpander(), .. route.Expanders],
            Sink = sink,
            AfterSteps = [],
        };
        await new MessageFlow(dryRoute, lender: null, TimeProvider.System).RunAsync(message, new Receipt(), cancellationToken);
        return sink.Lines;
    }
}
