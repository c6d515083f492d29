using Microsoft.Extensions.Logging;
using Storage.Core.Buffers;
using TransferWorker.Configuration;
using TransferWorker.Images;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Hosting;

/// <summary>The objects that a configuration describes, and their lifetime. Creating them touches no network or disk.</summary>
internal sealed class Components : IDisposable
{
    private readonly Dictionary<QueueLocation, IMessageQueue> _queues = [];
    private readonly ILogger _log;

    public Components(Settings settings, ILogger log, bool auditsPool = false)
    {
        (Settings, _log) = (settings, log);
        Pool = new BlockPool(settings.MemoryBudget, auditsPool);
        S3 = new S3Clients(settings, Pool, Clock);
        Sources = new AllowList(settings.Sources, (source, allowList) => Registry.CreateSource(source, allowList, this), Clock);
        Images = new ImageRenderer(settings.ImageMemory);
        Actions = settings.Routes.ToDictionary(route => route.Name, route => route.Action.Create(route, this));
        Routes = [.. settings.Routes.Where(route => route.Queue is not null).Select(route => new Route(
            route.Name, QueueAt(route.Queue!), route.DeadLetterQueue is { } deadLetters ? QueueAt(deadLetters) : null, Actions[route.Name], route.Policy))];
    }

    public Settings Settings { get; }

    public TimeProvider Clock { get; } = TimeProvider.System;

    public BlockPool Pool { get; }

    public S3Clients S3 { get; }

    public AllowList Sources { get; }

    public ImageRenderer Images { get; }

    public IReadOnlyDictionary<string, IRouteAction> Actions { get; }

    /// <summary>Those that have a queue.</summary>
    public IReadOnlyList<Route> Routes { get; }

    public Route FindRoute(string name)
    {
        var exactName = Settings.FindRoute(name).Name;
        return Routes.SingleOrDefault(route => route.Name == exactName) ?? throw new UsageException($"Route {exactName} has no Queue: only the gateway feeds it.");
    }

    public void Dispose()
    {
        foreach (var owned in Actions.Values.OfType<IDisposable>().Concat(_queues.Values))
        {
            owned.Dispose();
        }

        Sources.Dispose();
        Images.Dispose();
        S3.Dispose();
        Pool.Dispose();
    }

    private IMessageQueue QueueAt(QueueLocation location) =>
        _queues.TryGetValue(location, out var queue) ? queue : _queues[location] = Registry.CreateQueue(location, this, _log);
}
