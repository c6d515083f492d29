using System.Text.RegularExpressions;
using YamlDotNet.RepresentationModel;

namespace Deployment.Tests.Chart;

public sealed partial class ChartRulesTests
{
    [Fact]
    public async Task Values_replace_the_thresholds_and_the_runbooks_address()
    {
        var original = Rules(Manifests.Parse(File.ReadAllText(Path.Join(Helm.Chart, "files", "rules.yaml")))[0]);
        var kept = Rules(await RenderAsync("media", "photos", "{ slo: { successRatio: null }, prometheusRule: { runbookUrl: '' } }"));
        var changed = Rules(await RenderAsync(
            "media", "photos", "slo: { allocatedBytesPerMessage: 10000000, allocatedBytesPerStoredByte: 0.0001, successRatio: 0.95, messageAgeSeconds: 60 }"));

        Assert.Equal(Thresholds(original), Thresholds(kept));
        Assert.Equal(["vector(10000000)", "vector(0.0001)", "vector(0.95)", "vector(60)"], Thresholds(changed));
        Assert.NotEmpty(Links(original));
        Assert.Equal(Links(original), Links(kept));
        Assert.Equal(Links(original).Select(link => link.Replace("docs/runbook.md#", "https://docs.example.com/runbook#", StringComparison.Ordinal)), Links(changed));

        static IEnumerable<string> Thresholds(YamlNode[] rules) =>
            rules.Where(rule => $"{rule.Find("record")}".StartsWith("transfer:slo:", StringComparison.Ordinal)).Select(rule => rule.Text("expr"));

        static IEnumerable<string> Links(YamlNode[] rules) => rules.Where(rule => rule.Find("alert") is not null).Select(rule => rule.Text("annotations", "runbook_url"));
    }

    [Fact]
    public async Task Every_metric_in_a_rule_is_narrowed_to_the_release()
    {
        var expressions = Rules(await RenderAsync("media", "photos", "{}")).Select(rule => rule.Text("expr"));

        // A metric that the chart does not recognise is left over as a word.
        Assert.All(expressions, expression => Assert.DoesNotMatch("[A-Za-z]", ScopedSelectorsAndSyntax().Replace(expression, "")));
    }

    [Fact]
    public async Task Releases_in_one_Prometheus_keep_their_own_thresholds_and_alerts()
    {
        using var folder = new TempFolder();
        (string Space, string Release, double Objective)[] releases = [("media", "strict", 0.999), ("media", "lax", 0.9), ("other", "strict", 0.9)];
        List<string> series = [];
        foreach (var (space, release, objective) in releases)
        {
            folder.Write($"{space}-{release}.rules", (await RenderAsync(space, release, $"slo: {{ successRatio: {objective} }}")).Save());

            // One message in ten fails, in each.
            foreach (var (outcome, perMinute) in new[] { ("stored", 90), ("dead_lettered", 10) })
            {
                var labels = $"namespace=\"{space}\", job=\"{release}-transfer-worker\", instance=\"a\", route=\"photos\", outcome=\"{outcome}\"";
                series.Add($"{{ series: 'transfer_messages_total{{{labels}}}', values: 0+{perMinute}x20 }}");
            }
        }

        var test = folder.Write("test.yaml", $$"""
            rule_files: ["*.rules"]
            tests:
              - interval: 1m
                input_series: [{{string.Join(", ", series)}}]
                promql_expr_test:
                  - expr: count by (namespace, job) (ALERTS{alertname="TransferWorkerDeliveryBurnFast", alertstate="firing"})
                    eval_time: 20m
                    exp_samples: [{ labels: '{namespace="media", job="strict-transfer-worker"}', value: 1 }]
                  - expr: count(ALERTS{alertname="TransferWorkerDeadLetters"})
                    eval_time: 20m
                    exp_samples: [{ labels: "{}", value: 3 }]
            """);

        Assert.Contains("SUCCESS", await ChildProcess.RunAsync(Tools.Require("debian/promtool"), ["test", "rules", test]));
    }

    private static async Task<YamlNode> RenderAsync(string space, string release, string values) =>
        (await Helm.RenderAsAsync(space, release, Helm.Everything, values))["PrometheusRule"].At("spec");

    private static YamlNode[] Rules(YamlNode file) => [.. file.Items("groups").SelectMany(group => group.Items("rules"))];

    [GeneratedRegex("""[\w:]+\{namespace="media", job="photos-transfer-worker"[^}]*\}|\b(by|on|without|ignoring|group_left) ?\([^)]*\)|\b\w+(?=\(| by )|\b(and|or|unless|offset|bool|\d+[smhd])\b""")]
    private static partial Regex ScopedSelectorsAndSyntax();
}
