using System.Text.Json.Nodes;
using YamlDotNet.Serialization;

namespace Deployment.Tests.Monitoring;

/// <summary>The dashboard and the rules, as they are in grafana/.</summary>
internal static class GrafanaFolder
{
    public static string RulesPath => PathOf("rules.yaml");

    public static JsonNode Dashboard => JsonNode.Parse(File.ReadAllText(PathOf("dashboard.json")))!;

    /// <summary>Every panel that shows data, also inside a collapsed row.</summary>
    public static IEnumerable<JsonNode> Panels => Dashboard.Items("panels").SelectMany(panel => panel.Text("type") == "row" ? panel.Items("panels") : [panel]);

    public static IEnumerable<JsonNode> Rules => RulesOf(ReadYaml("rules.yaml"));

    public static IEnumerable<JsonNode> Alerts => Rules.Where(rule => rule["alert"] is not null);

    public static string PathOf(string name) => Path.Join(TestEnvironment.Root, "grafana", name);

    public static JsonNode ReadYaml(string name) =>
        JsonNode.Parse(new SerializerBuilder().JsonCompatible().Build().Serialize(new Deserializer().Deserialize(File.ReadAllText(PathOf(name)))))!;

    public static IEnumerable<JsonNode> RulesOf(JsonNode file) => file.Items("groups").SelectMany(group => group.Items("rules"));

    public static IEnumerable<JsonNode> Items(this JsonNode node, string name) => node[name]?.AsArray().OfType<JsonNode>() ?? [];

    public static string Text(this JsonNode node, string name) => node[name]?.ToString() ?? "";
}
