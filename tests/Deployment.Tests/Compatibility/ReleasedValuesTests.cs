using Deployment.Tests.Chart;
using YamlDotNet.RepresentationModel;

namespace Deployment.Tests.Compatibility;

/// <summary>The values that a release's users have, with today's chart and today's build.</summary>
public sealed class ReleasedValuesTests : IDisposable
{
    private readonly TempFolder _root = new();

    public void Dispose() => _root.Dispose();

    [Fact]
    public async Task The_defaults_render_a_config_that_loads()
    {
        var rendered = await Helm.RenderAsync(Released("values.yaml"), Helm.OneRoute);

        AssertRenders(rendered, "ConfigMap", "Deployment", "PodDisruptionBudget", "Service", "ServiceAccount");
        await AssertConfigLoadsAsync(rendered, route: "events");
    }

    [Fact]
    public async Task Every_opt_in_renders_its_object_and_a_config_that_loads()
    {
        var rendered = await Helm.RenderAsync(Released("values.yaml"), Released("everything.yaml"));

        AssertRenders(rendered, "Ingress", "NetworkPolicy", "PrometheusRule", "ScaledObject", "ServiceMonitor", "TriggerAuthentication");
        await AssertConfigLoadsAsync(rendered, route: "photos");
    }

    private static string Released(string name) =>
        File.ReadAllText(Path.Join(TestEnvironment.Root, "tests", "Fixtures", "v1", "chart", name));

    private static void AssertRenders(Manifests rendered, params string[] kinds) =>
        Assert.Superset(kinds.ToHashSet(), rendered.All.Select(item => item.Text("kind")).ToHashSet());

    // "check" would contact all that the config names. Sending to a route whose queue is now a folder contacts nothing.
    private async Task AssertConfigLoadsAsync(Manifests rendered, string route)
    {
        _root.Write("secrets/tokens/portal", GatewayClient.Token);
        _root.Write("secrets/cdn/password", "not-a-real-secret");

        // The one variable that comes from a Secret is a Proxy.
        var variables = rendered.Container.Items("env")
            .ToDictionary(variable => variable.Text("name"), variable => variable.Find("value")?.Text() ?? "none");
        var config = ConfigOf(rendered, Path.GetFileName(variables["TRANSFER_WORKER_CONFIG"]));
        variables["TRANSFER_WORKER_CONFIG"] = _root.Write("config.yaml", config.Replace("/secrets/", _root["secrets/"]));
        variables[$"Routes__{route}__Queue"] = _root["queue"];

        await using var send = Executable.Start(variables, "send", "--route", route, _root.Write("message.json", "{}"));

        Assert.True(await send.WaitAsync() == 0, send.Output);
        Assert.Single(Directory.GetFiles(_root["queue"], "*.msg"));
    }

    private static string ConfigOf(Manifests rendered, string file) =>
        rendered.All.Select(item => item.Find("data", file)).OfType<YamlScalarNode>().Single().Text();
}
