using Storage.Core.Keys;
using TransferWorker.Actions.Transfer;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Model;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>A route as the gateway uses it.</summary>
internal sealed class GatewayRoute(RouteSettings settings, Components shared)
{
    private static readonly KeyTemplate GivenKey = KeyTemplate.Parse("{$path}");

    public string Name => settings.Name;

    public long MaxSize => settings.MaxSize;

    public string Prefix { get; } = (settings.Output as ObjectSettings)?.Destination.Prefix ?? "";

    public IStoredFiles Files => field ??= Registry.CreateStoredFiles(Output.Destination, shared);

    /// <summary>Names a file by the route's template.</summary>
    public FileWriter FormWriter => field ??= Registry.CreateWriter(Output, shared);

    /// <summary>Takes a file's path as its key.</summary>
    public FileWriter KeyWriter => field ??= Registry.CreateWriter(Output with { Key = GivenKey }, shared);

    public IMessageQueue Queue => settings.Queue is null ? throw new Refusal(Status404NotFound, $"Route {Name} has no queue.") : shared.FindRoute(Name).Queue;

    private ObjectSettings Output => settings.Output as ObjectSettings ?? throw new Refusal(Status404NotFound, $"Route {Name} stores no files.");
}
