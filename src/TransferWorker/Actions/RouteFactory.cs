using Microsoft.Extensions.Logging;
using Storage.Core.Buffers;
using TransferWorker.Actions.Expanders;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Sources;

namespace TransferWorker.Actions;

/// <summary>Puts a route's stages together from its settings. Every expander and after-step is listed here.</summary>
internal sealed class RouteFactory(
    AllowList allowList,
    SourceKinds sourceKinds,
    IS3Clients clients,
    BlockPool pool,
    WorkerLimits limits,
    Neighbours neighbours,
    TimeProvider clock,
    ILogger<FolderExpander> folderLog,
    IServiceProvider services)
{
    public Route Create(RouteSettings settings)
    {
        var (sink, area) = settings.Action.CreateOutput(settings, services);
        var readsEnvelope = settings.Output.Templates.Append(settings.Source).Any(template => template.ReadsEnvelope);
        var buffers = neighbours.CreateRouteShare(pool, limits.PartSize, clock);
        var unwrapper = new Unwrapper(new RouteOpener(settings, allowList, area, buffers), settings.Decode, readsEnvelope);
        return new Route(settings.Name, unwrapper, CreateExpanders(settings, area), sink, AfterSteps: []) { Buffers = buffers };
    }

    // The first that takes an item expands it.
    private IExpander[] CreateExpanders(RouteSettings settings, OutputArea? area)
    {
        if (!settings.Action.ReadsFiles)
        {
            return [];
        }

        return
        [
            new S3RecordExpander(settings, allowList, area, clients),
            new SourceExpander(settings.Source, sourceKinds, allowList, area),
            new FolderExpander(settings, allowList, folderLog),
        ];
    }
}
