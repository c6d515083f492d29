using System.Globalization;
using YamlDotNet.Core;
using YamlDotNet.Core.Events;

namespace TransferWorker.Configuration;

/// <summary>Reads YAML, with anchors and merge keys. Every value stays text: "no" and "007" mean what they say.</summary>
internal sealed class YamlConfig(string text)
{
    // Aliases can multiply a small file without end.
    private const int MostNodes = 200_000;

    private readonly Parser _parser = new(new StringReader(text));
    private readonly Dictionary<string, ConfigNode> _anchors = [];
    private int _nodes;

    public ConfigNode Read()
    {
        try
        {
            _parser.Consume<StreamStart>();
            if (!_parser.TryConsume<DocumentStart>(out _))
            {
                return new ConfigNode("");
            }

            var root = ReadNode(depth: 0);
            _parser.Consume<DocumentEnd>();
            while (_parser.TryConsume<DocumentStart>(out var next))
            {
                _ = ReadNode(depth: 0) is { Value: null, Children.Count: 0 } ? _parser.Consume<DocumentEnd>()
                    : throw new FormatException($"A second document starts at line {next.Start.Line}. Remove the '---'.");
            }

            return root;
        }
        catch (Exception error) when (error is YamlException or InvalidOperationException)
        {
            var line = (error as YamlException)?.Start.Line ?? _parser.Current?.End.Line;
            throw new FormatException($"Line {line} is not valid YAML. Indent with spaces, and put templates in quotes: Key: \"{{a}}/{{b}}\". {(error as YamlException)?.Message}");
        }
    }

    private ConfigNode ReadNode(int depth)
    {
        if (_parser.TryConsume<AnchorAlias>(out var alias))
        {
            return Copy(_anchors.GetValueOrDefault(alias.Value.Value) ?? throw new YamlException(alias.Start, alias.End, $"No anchor is named {alias.Value}."), depth);
        }

        var start = _parser.Consume<NodeEvent>();
        var node = Create($"line {start.Start.Line}", depth);
        switch (start)
        {
            case Scalar scalar:
                node.Value = scalar is { Style: ScalarStyle.Plain, Value: "" or "~" or "null" } ? null : scalar.Value;
                break;
            case SequenceStart:
                while (!_parser.TryConsume<SequenceEnd>(out _))
                {
                    node.Add(node.Children.Count.ToString(CultureInfo.InvariantCulture), ReadNode(depth + 1));
                }

                break;
            default:
                ReadMapping(node, depth);
                break;
        }

        if (!start.Anchor.IsEmpty)
        {
            _anchors[start.Anchor.Value] = node;
        }

        return node;
    }

    private void ReadMapping(ConfigNode node, int depth)
    {
        while (!_parser.TryConsume<MappingEnd>(out _))
        {
            var name = _parser.Consume<Scalar>();
            var child = ReadNode(depth + 1);
            child.Origin = $"line {name.Start.Line}";
            node.Add(name.Value, child);
        }

        if (node.Children.Remove("<<", out var merged))
        {
            foreach (var (name, child) in merged.Children.ContainsKey("0") ? merged.Children.Values.SelectMany(map => map.Children) : merged.Children)
            {
                node.Children.TryAdd(name, child);
            }
        }
    }

    private ConfigNode Copy(ConfigNode original, int depth)
    {
        var copy = Create(original.Origin, depth);
        copy.Value = original.Value;
        foreach (var (name, child) in original.Children)
        {
            copy.Add(name, Copy(child, depth + 1));
        }

        return copy;
    }

    private ConfigNode Create(string origin, int depth) => depth <= ConfigNode.MaxDepth && ++_nodes <= MostNodes
        ? new ConfigNode(origin)
        : throw new FormatException($"It has over {MostNodes} settings or {ConfigNode.MaxDepth} levels ({origin}). Check its aliases.");
}
