namespace Deployment.Tests.Chart;

/// <summary>Runs helm on the chart with no cluster, and none of the user's settings.</summary>
internal static class Helm
{
    /// <summary>The least that installs.</summary>
    public const string OneRoute = """
        config:
          Routes:
            events: { Queue: "https://sqs.eu-west-1.amazonaws.com/123456789012/events", Action: archive, Destination: "s3://archive", Key: "{$id}" }
        """;

    public const string OnlyGateway = """
        secretFiles: [tokens]
        config:
          Routes:
            documents: { Action: transfer, Destination: "s3://documents", Key: "{$name}" }
          Gateway:
            Urls: http://+:8081
            Clients:
              portal: { TokenFile: /secrets/tokens/portal, Access: write, Routes: [documents] }
        """;

    public static string Chart => Path.Join(TestEnvironment.Root, "deploy", "helm", "transfer-worker");

    public static string Everything => File.ReadAllText(Fixture("everything.yaml"));

    public static string Fixture(string name) => Path.Join(TestEnvironment.Root, "tests", "Deployment.Tests", "Chart", name);

    /// <summary>Keeps the settings and caches of helm and kubectl in a folder.</summary>
    public static Dictionary<string, string?> Variables(TempFolder home)
    {
        var variables = Environment.GetEnvironmentVariables().Keys.Cast<string>()
            .Where(name => name.StartsWith("HELM_", StringComparison.Ordinal))
            .ToDictionary(name => name, string? (_) => null);
        variables["KUBECONFIG"] = home["kubeconfig"];
        variables["KUBECACHEDIR"] = variables["HELM_CACHE_HOME"] = variables["HELM_CONFIG_HOME"] = variables["HELM_DATA_HOME"] = home["cache"];
        return variables;
    }

    /// <summary>Each of <paramref name="values"/> is the text of a values file.</summary>
    public static async Task<string> RunAsync(string[] arguments, string[] values, Dictionary<string, string?>? variables = null)
    {
        using var folder = new TempFolder();
        var files = values.Select((text, index) => $"--values={folder.Write($"{index}.yaml", text)}");
        return await ChildProcess.RunAsync(Tools.Require("k8s/bin/helm"), [.. arguments, .. files], variables ?? Variables(folder));
    }

    public static Task<Manifests> RenderAsync(params string[] values) => RenderAsAsync("media", "photos", values);

    public static async Task<Manifests> RenderAsAsync(string space, string release, params string[] values) =>
        new(await RunAsync(["template", release, Chart, "--namespace", space], values));

    /// <summary>The error with which helm refuses these values.</summary>
    public static async Task<string> RefusalAsync(params string[] values)
    {
        Tools.Require("k8s/bin/helm");
        return (await Assert.ThrowsAsync<InvalidOperationException>(() => RenderAsync(values))).Message;
    }
}
