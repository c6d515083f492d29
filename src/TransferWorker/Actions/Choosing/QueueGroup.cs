namespace TransferWorker.Actions.Choosing;

/// <summary>The routes that read one queue, in the order of their names.</summary>
/// <param name="Name">Stands for a route in logs, metrics and dead letters, until a message's routes are known.</param>
/// <param name="Routes">At least one.</param>
internal sealed record QueueGroup(string Name, IReadOnlyList<RouteSettings> Routes)
{
    /// <summary>Whether a message's routes must be chosen.</summary>
    public bool IsShared => Routes is not [{ When: null }];

    /// <summary>Has the queue's own settings, as every other does.</summary>
    public RouteSettings First => Routes[0];

    public static List<QueueGroup> Of(IEnumerable<RouteSettings> routes)
    {
        List<QueueGroup> groups = [];
        foreach (var readers in routes.Where(route => route.Queue is not null).GroupBy(route => route.Queue!))
        {
            // No route's name has a slash.
            var name = "queue/" + string.Concat(Path.GetFileName(readers.Key.Address).Select(c => char.IsWhiteSpace(c) || c == ':' ? '_' : c));
            var uniqueName = groups.Exists(other => other.Name == name) ? $"{name}/{groups.Count + 1}" : name;
            groups.Add(new QueueGroup(uniqueName, [.. readers.OrderBy(route => route.Name, StringComparer.Ordinal)]));
        }

        return groups;
    }

    /// <summary>Polled apart, a route with <c>When</c> would give up or drop the messages that are meant for the other.</summary>
    public static IEnumerable<string> FindAliases(List<QueueGroup> groups) =>
        groups.SelectMany((group, position) => groups.Skip(position + 1)
            .Where(other => (group.IsShared || other.IsShared) && group.First.Queue!.MayBe(other.First.Queue))
            .Select(other => $"{group.First.Name} and {other.First.Name} seem to read one queue under two URLs. Give them the same URL."));
}
