using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Actions.Choosing;

/// <summary>A route's <c>When</c>. Without conditions, it is <c>otherwise</c>.</summary>
internal sealed record MessageFilter(Condition[] Conditions)
{
    private const string Name = "When";
    private const int MaxConditions = 32;

    public bool IsOtherwise => Conditions.Length == 0;

    /// <summary>Null for a route that takes every message.</summary>
    public static MessageFilter? Read(Section route)
    {
        if (!route.Has(Name))
        {
            if (route.IsWritten(Name))
            {
                route.Report(Name, "It is empty. Give fields and their values, or remove it to take every message.");
            }

            route.MarkKnown(Name);
            return null;
        }

        if (!route.Has("Queue"))
        {
            route.Report(Name, "It needs a Queue.");
        }

        if (route.Values(Name) is { } values)
        {
            if (values is not [var word] || !word.Trim().Equals("otherwise", StringComparison.OrdinalIgnoreCase))
            {
                route.Report(Name, "Give fields and their values, such as { type: listing }, or the word otherwise.");
            }

            return new MessageFilter([]);
        }

        var conditions = ReadConditions(route.Group(Name), prefix: "");
        if (conditions.Count > MaxConditions)
        {
            route.Report(Name, $"It may have {MaxConditions} fields.");
        }

        return new MessageFilter([.. conditions]);
    }

    public bool Matches(MessageContent message)
    {
        foreach (var condition in Conditions)
        {
            if (!condition.Matches(message))
            {
                return false;
            }
        }

        return true;
    }

    /// <summary>A group within the group is a nested field.</summary>
    private static List<Condition> ReadConditions(Section group, string prefix)
    {
        List<Condition> conditions = [];
        foreach (var name in group.Names())
        {
            var path = prefix + (name is ['{', .. var inner, '}'] ? inner : name);
            try
            {
                conditions.AddRange(group.Values(name) switch
                {
                    null when name == "0" => throw new FormatException("A list holds values. For several sets of fields, write a route for each."),
                    null => ReadConditions(group.Group(name), path + "."),
                    [] => throw new FormatException("Give it a value, or \"*\" for any."),
                    var values => [new Condition(path, values)],
                });
            }
            catch (FormatException problem)
            {
                group.Report(name, problem.Message);
            }
        }

        return conditions;
    }
}
