using TransferWorker.Model;
using TransferWorker.Queues;

namespace TransferWorker.Actions;

/// <summary>Owns the configured routes.</summary>
internal sealed class RouteTable(IReadOnlyList<RouteSettings> settings, RouteFactory factory, MessageQueues queues) : IDisposable
{
    private readonly Dictionary<string, Route> _routes = settings.ToDictionary(route => route.Name, factory.Create);

    public Route this[string name] => _routes[name];

    /// <summary>One for each route that has a queue.</summary>
    public IReadOnlyList<Subscription> CreateSubscriptions() => [.. settings.Where(route => route.Queue is not null).Select(Subscribe)];

    public void Dispose()
    {
        foreach (var sink in _routes.Values.Select(route => route.Sink).OfType<IDisposable>())
        {
            sink.Dispose();
        }
    }

    private Subscription Subscribe(RouteSettings route)
    {
        var deadLetters = route.DeadLetterQueue is null ? null : new DeadLetterQueue(queues.GetOrCreate(route.DeadLetterQueue));
        return new Subscription(queues.GetOrCreate(route.Queue!), _routes[route.Name], deadLetters, route.Policy);
    }
}
