using TransferWorker.Actions.Choosing;
using TransferWorker.Actions.Sinks;

namespace TransferWorker.Actions.After;

/// <summary>Finds routes whose events would come back to them, at once or by way of other routes, or would reach no one.</summary>
internal static class EventLoops
{
    // What an event holds besides its type and source.
    private static readonly string[] OpenMembers = ["specversion", "id", "time", "data", "datacontenttype", "$id", "$sent", "$body"];

    public static IEnumerable<string> FindProblems(IReadOnlyList<RouteSettings> routes)
    {
        foreach (var route in routes.Where(route => route.Notify is not null))
        {
            var readers = FindReaders(route, routes);
            if (readers.Count > 0 && readers.All(reader => reader.Action is DropAction))
            {
                yield return $"The events of {route.Name} would be dropped by {readers.First().Name}, and no route reads them. Give Notify another Queue.";
            }

            if (readers.Contains(route))
            {
                yield return $"The events of {route.Name} would come back to it as messages, without end. "
                    + "Give Notify another Queue, or give the route a When that its events do not match.";
            }

            foreach (var owner in routes.Where(other => route.Notify!.Queue.MayBe(other.DeadLetterQueue)).Take(1))
            {
                yield return $"The events of {route.Name} go to the DeadLetterQueue of {owner.Name}, so redrive would feed them back. "
                    + "Give Notify a queue of its own.";
            }
        }
    }

    /// <summary>All routes that a route's events may reach.</summary>
    private static HashSet<RouteSettings> FindReaders(RouteSettings start, IReadOnlyList<RouteSettings> routes)
    {
        HashSet<RouteSettings> reached = new(ReferenceEqualityComparer.Instance);
        var senders = new Queue<RouteSettings>([start]);
        while (senders.TryDequeue(out var sender))
        {
            foreach (var reader in routes.Where(reader => MayRead(reader, sender)).Where(reached.Add))
            {
                senders.Enqueue(reader);
            }
        }

        return reached;
    }

    private static bool MayRead(RouteSettings reader, RouteSettings sender) =>
        sender.Notify is { } notify
        && notify.Queue.MayBe(reader.Queue)
        && (reader.When?.Conditions ?? []).All(condition => MayMatch(condition, sender));

    private static bool MayMatch(Condition condition, RouteSettings sender) => condition.Name.ToLowerInvariant() switch
    {
        "type" => condition.Allows(EventWriter.StoredType) || condition.Allows(EventWriter.FailedType),
        "source" => condition.Allows(EventWriter.SourcePrefix + sender.Name),

        // A filter or a quoted name could give anything.
        var name => name.AsSpan().ContainsAny("|[") || OpenMembers.Contains(name.Split('.', ':')[0]),
    };
}
