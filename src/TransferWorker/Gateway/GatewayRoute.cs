using TransferWorker.Actions.Sinks.Transfer;
using TransferWorker.Model;
using TransferWorker.Pipeline.Stages;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>How the gateway writes to a route's store, and reads from it.</summary>
/// <param name="Prefix">What the store's keys start with, and a client's do not.</param>
/// <param name="Files">What the store holds.</param>
/// <param name="KeySink">Takes a file's path as its key.</param>
/// <param name="FormFlow">Names a file by the route's template.</param>
/// <param name="KeyFlow">Leads into <paramref name="KeySink"/>.</param>
internal sealed record RouteStorage(string Prefix, IStoredFiles Files, FileSink KeySink, MessageFlow FormFlow, MessageFlow KeyFlow);

/// <summary>A route as the gateway uses it. Asking for what it lacks is a 404.</summary>
internal sealed class GatewayRoute(string name, long maxSize, IMessageQueue? queue, RouteStorage? storage)
{
    public string Name => name;

    public long MaxSize => maxSize;

    public string Prefix => storage?.Prefix ?? "";

    public RouteStorage Storage => storage ?? throw new GatewayException(Status404NotFound, $"Route {name} stores no files.");

    public IStoredFiles Files => Storage.Files;

    public IMessageQueue Queue => queue ?? throw new GatewayException(Status404NotFound, $"Route {name} has no queue.");
}
