using TransferWorker.Configuration;

namespace TransferWorker.Actions.Choosing;

/// <summary>The settings that belong to a queue rather than a route. One route may give them for all that share the queue.</summary>
internal static class QueueSettings
{
    private static readonly Setting[] All =
    [
        new("DeadLetterQueue", route => route.DeadLetterQueue?.Address, (route, giver) => route with { DeadLetterQueue = giver.DeadLetterQueue }),
        new("Decode", route => string.Join(',', route.Decode), (route, giver) => route with { Decode = giver.Decode }),
        new(
            "VisibilityTimeout",
            route => route.Policy.VisibilityTimeout,
            (route, giver) => route with { Policy = route.Policy with { VisibilityTimeout = giver.Policy.VisibilityTimeout } }),
        new(
            "PollWait",
            route => route.Policy.PollWait,
            (route, giver) => route with { Policy = route.Policy with { PollWait = giver.Policy.PollWait } }),
    ];

    public static string[] FindWritten(Section route) => [.. All.Select(setting => setting.Name).Where(route.Has)];

    /// <summary>Gives each route what another of its queue has set.</summary>
    public static List<RouteSettings> Share(List<RouteSettings> routes) => routes.ConvertAll(route => Inherit(route, routes));

    public static IEnumerable<string> FindDisagreements(QueueGroup group)
    {
        foreach (var setting in All)
        {
            var givers = group.Routes.Where(setting.IsWrittenIn).DistinctBy(setting.Read).ToList();
            if (givers.Count > 1)
            {
                yield return $"{givers[0].Name} and {givers[1].Name} read the same queue, but differ in {setting.Name}, which belongs to the queue. "
                    + "Give them the same, or set it on only one.";
            }
        }
    }

    private static RouteSettings Inherit(RouteSettings route, List<RouteSettings> routes)
    {
        var readers = routes.FindAll(other => other.Queue is not null && other.Queue == route.Queue);
        foreach (var setting in All)
        {
            if (!setting.IsWrittenIn(route) && readers.Find(setting.IsWrittenIn) is { } giver)
            {
                route = setting.Copy(route, giver);
            }
        }

        return route;
    }

    private sealed record Setting(string Name, Func<RouteSettings, object?> Read, Func<RouteSettings, RouteSettings, RouteSettings> Copy)
    {
        public bool IsWrittenIn(RouteSettings route) => route.WrittenQueueSettings.Contains(Name);
    }
}
