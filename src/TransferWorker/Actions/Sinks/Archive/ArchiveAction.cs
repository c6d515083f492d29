using Microsoft.Extensions.DependencyInjection;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Batches;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Archive;

/// <summary><c>Action: archive</c> stores the message itself, alone or in a batch.</summary>
internal sealed class ArchiveAction : IActionKind
{
    public string Name => "archive";

    public bool ReadsFiles => false;

    public OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores)
    {
        var settings = ObjectSettings.Read(section, queue, stores, BatchKey.Parse);
        var absent = settings?.Templates.Select(template => template.FirstPathPlaceholder).FirstOrDefault(
            placeholder => placeholder is not null);
        if (absent is not null)
        {
            section.Report("Action", $"The archive action reads no file, so {absent} has no value. Use {{$id}} or a field of the message.");
        }

        var batch = BatchSettings.Read(section, settings, queue);
        return settings is null ? null : settings with { Batch = batch };
    }

    public RouteOutput CreateOutput(RouteSettings route, IServiceProvider services)
    {
        var settings = (ObjectSettings)route.Output;
        var store = settings.Destination.CreateStore(services);
        var layout = new ObjectLayout(settings);
        var area = new OutputArea(settings.Destination, store, [layout.KeyStart]);
        var planner = new MessagePlanner(route, layout, area);
        if (settings.Batch is null)
        {
            return new RouteOutput(new MessageSink(settings.Destination, store, planner), area);
        }

        var encoders = services.GetRequiredService<LineEncoders>();
        var pool = services.GetRequiredService<BlockPool>();
        var limits = services.GetRequiredService<WorkerLimits>();
        return new RouteOutput(new BatchSink(settings, route.ForEach, planner, store, encoders, pool, limits), area);
    }
}
