using System.Globalization;
using YamlDotNet.RepresentationModel;

namespace Deployment.Tests.Chart;

/// <summary>The objects that the chart rendered.</summary>
internal sealed class Manifests(string text)
{
    public YamlNode[] All { get; } = Parse(text);

    public YamlNode Pod => this["Deployment"].At("spec", "template", "spec");

    public YamlNode Container => Pod.At("containers", 0);

    public YamlNode this[string kind] => All.Single(item => item.Text("kind") == kind);

    public static YamlNode[] Parse(string text)
    {
        var stream = new YamlStream();
        stream.Load(new StringReader(text));
        return [.. stream.Documents.Select(document => document.RootNode).OfType<YamlMappingNode>()];
    }

    public YamlNode Named(string kind, string name) => All.Single(item => item.Text("kind") == kind && item.Text("metadata", "name") == name);
}

/// <summary>A path is a list of names and indexes.</summary>
internal static class YamlPaths
{
    public static YamlNode At(this YamlNode node, params object[] path) =>
        node.Find(path) ?? throw new KeyNotFoundException($"There is no {string.Join('.', path)} in {node}");

    public static YamlNode? Find(this YamlNode node, params object[] path) => path.Aggregate((YamlNode?)node, (parent, step) => (parent, step) switch
    {
        (YamlMappingNode map, string name) => map.Children.TryGetValue(name, out var child) ? child : null,
        (YamlSequenceNode list, int index) => list.Children.ElementAtOrDefault(index),
        _ => null,
    });

    public static string Text(this YamlNode node, params object[] path) => ((YamlScalarNode)node.At(path)).Value!;

    public static IList<YamlNode> Items(this YamlNode node, params object[] path) => ((YamlSequenceNode)node.At(path)).Children;

    public static string Save(this YamlNode node)
    {
        using var writer = new StringWriter(CultureInfo.InvariantCulture);
        new YamlStream(new YamlDocument(node)).Save(writer, assignAnchors: false);
        return writer.ToString();
    }
}
