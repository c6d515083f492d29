using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Archive;

/// <summary><c>Action: archive</c> stores the message itself.</summary>
internal sealed class ArchiveAction : IActionKind
{
    public string Name => "archive";

    public bool ReadsFiles => false;

    public OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores)
    {
        var settings = ObjectSettings.Read(section, queue, stores);
        var absent = settings?.Templates.Select(template => template.FirstPathPlaceholder).FirstOrDefault(
            placeholder => placeholder is not null);
        if (absent is not null)
        {
            section.Report("Action", $"The archive action reads no file, so {absent} has no value. Use {{$id}} or a field of the message.");
        }

        return settings;
    }

    public RouteOutput CreateOutput(RouteSettings route, IServiceProvider services)
    {
        var settings = (ObjectSettings)route.Output;
        var store = settings.Destination.CreateStore(services);
        var layout = new ObjectLayout(settings);
        var area = new OutputArea(settings.Destination, store, [layout.KeyStart]);
        return new RouteOutput(new MessageSink(route, settings.Destination, store, layout, area), area);
    }
}
