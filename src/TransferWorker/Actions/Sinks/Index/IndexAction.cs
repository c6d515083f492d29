using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Actions.Sinks.Index.Bulk;
using TransferWorker.Configuration;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Index;

/// <summary><c>Action: index</c> streams each CloudFront log that a message asks for into a search index.</summary>
internal sealed class IndexAction : IActionKind
{
    public string Name => "index";

    public bool ReadsFiles => true;

    public OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores)
    {
        var settings = IndexSettings.Read(section);
        if (!section.Has("Queue"))
        {
            section.Report("Action", "The index action needs a Queue: the gateway cannot feed it.");
        }

        return settings;
    }

    public RouteOutput CreateOutput(RouteSettings route, IServiceProvider services)
    {
        var cluster = ActivatorUtilities.CreateInstance<SearchCluster>(services, route.Output);
        return new RouteOutput(ActivatorUtilities.CreateInstance<IndexSink>(services, route.Name, route.Output, cluster));
    }
}
