using System.Globalization;
using YamlDotNet.Core;
using YamlDotNet.Core.Events;

namespace TransferWorker.Configuration;

/// <summary>Reads YAML, with anchors and merge keys. Every value stays text: "no" and "007" mean what they say.</summary>
internal sealed class YamlConfig
{
    // Aliases can multiply a small file without end.
    private const int MaxNodes = 200_000;

    private readonly string _text;
    private readonly Scanner _scanner;
    private readonly Parser _parser;
    private readonly Dictionary<string, ConfigNode> _anchors = [];
    private int _nodeCount;

    public YamlConfig(string text)
    {
        _text = text;
        _scanner = new Scanner(new StringReader(text));
        _parser = new Parser(_scanner);
    }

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
            SkipEmptyDocuments();
            return root;
        }
        catch (Exception error) when (error is YamlException or InvalidOperationException)
        {
            var yamlError = error as YamlException;
            var line = yamlError?.Start.Line ?? _parser.Current?.End.Line ?? 1;
            throw new FormatException(YamlErrors.Describe(_text, yamlError?.Message ?? "", line, _scanner.CurrentPosition.Line));
        }
    }

    private void SkipEmptyDocuments()
    {
        while (_parser.TryConsume<DocumentStart>(out var start))
        {
            var document = ReadNode(depth: 0);
            if (document.Value is not null || document.Children.Count > 0)
            {
                throw new FormatException($"A second document starts at line {start.Start.Line}. Remove the '---'.");
            }

            _parser.Consume<DocumentEnd>();
        }
    }

    private ConfigNode ReadNode(int depth)
    {
        if (_parser.TryConsume<AnchorAlias>(out var alias))
        {
            if (!_anchors.TryGetValue(alias.Value.Value, out var anchored))
            {
                throw new YamlException(alias.Start, alias.End, $"No anchor is named {alias.Value}.");
            }

            return Copy(anchored, depth);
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
            if (name.Style == ScalarStyle.Plain && name.Value.StartsWith('\u00A0'))
            {
                throw new FormatException(YamlErrors.NoBreakSpace(name.Start.Line));
            }

            var child = ReadNode(depth + 1);
            child.Origin = $"line {name.Start.Line}";
            node.Add(name.Value, child);
        }

        if (node.Children.Remove("<<", out var merged))
        {
            // A merge key takes one mapping or a list of them. What is already set wins.
            var isList = merged.Children.ContainsKey("0");
            var settings = isList ? merged.Children.Values.SelectMany(mapping => mapping.Children) : merged.Children;
            foreach (var (name, child) in settings)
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

    private ConfigNode Create(string origin, int depth)
    {
        _nodeCount++;
        if (depth > ConfigNode.MaxDepth || _nodeCount > MaxNodes)
        {
            throw new FormatException($"It has over {MaxNodes} settings or {ConfigNode.MaxDepth} levels ({origin}). Check its aliases.");
        }

        return new ConfigNode(origin);
    }
}
