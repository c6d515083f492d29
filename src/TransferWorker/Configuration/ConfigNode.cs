namespace TransferWorker.Configuration;

/// <summary>A setting, or a group of them, before it is understood. A list is a group whose names are 0, 1, 2…</summary>
internal sealed class ConfigNode(string origin)
{
    public const int MaxDepth = 16;

    /// <summary>Where it was written, such as "line 12" or a variable's name.</summary>
    public string Origin { get; set; } = origin;

    public string? Value { get; set; }

    public OrderedDictionary<string, ConfigNode> Children { get; } = new(StringComparer.OrdinalIgnoreCase);

    public void Add(string name, ConfigNode child)
    {
        if (!Children.TryAdd(name, child))
        {
            var place = child.Origin.Length > 0 ? $" ({child.Origin})" : "";
            throw new FormatException($"'{name}' is set twice{place}. Remove one.");
        }
    }

    public ConfigNode Clone()
    {
        var clone = new ConfigNode(Origin) { Value = Value };
        foreach (var (name, child) in Children)
        {
            clone.Children.Add(name, child.Clone());
        }

        return clone;
    }

    /// <summary>Sets the value at a path below this node, in place of whatever was there.</summary>
    public void Override(ReadOnlySpan<string> path, string value, string variable)
    {
        if (path.IsEmpty)
        {
            Value = value;
            Origin = variable;
            Children.Clear();
            return;
        }

        Value = null;
        Children.TryAdd(path[0], new ConfigNode(variable));
        Children[path[0]].Override(path[1..], value, variable);
    }
}
