using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Queues;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Webhook;

/// <summary><c>Action: webhook</c> delivers each message by POST.</summary>
internal sealed class WebhookAction : IActionKind
{
    public string Name => "webhook";

    public bool ReadsFiles => false;

    public bool StoresItems => false;

    public OutputSettings? ReadOutput(Section section, QueueLocation? queue, IReadOnlyList<IStoreKind> stores)
    {
        if (!section.Has("Queue"))
        {
            section.Report("Action", "The webhook action needs a Queue.");
        }

        return WebhookSettings.Read(section);
    }

    public RouteOutput CreateOutput(RouteSettings route, IServiceProvider services) =>
        new(new WebhookSink((WebhookSettings)route.Output, route.MaxSize, services.GetRequiredService<TimeProvider>()));
}
