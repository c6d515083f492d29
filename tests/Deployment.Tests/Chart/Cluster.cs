using YamlDotNet.RepresentationModel;

namespace Deployment.Tests.Chart;

/// <summary>A real etcd, kube-apiserver and controller manager on loopback. With no node, pods are made but never start.</summary>
public sealed class Cluster : IAsyncDisposable
{
    private readonly TempFolder _folder = new();
    private readonly Stack<ChildProcess> _servers = [];
    private readonly Lazy<Task> _started;

    public Cluster() => _started = new(StartAsync);

    /// <summary>A namespace that refuses pods outside the restricted profile, and warns of such templates.</summary>
    public async Task<string> CreateNamespaceAsync()
    {
        await _started.Value;
        var space = $"n{Guid.NewGuid():N}";
        await KubectlAsync(space, "create", "namespace", space);
        await KubectlAsync(space, "label", "namespace", space, "pod-security.kubernetes.io/enforce=restricted", "pod-security.kubernetes.io/warn=restricted");
        return space;
    }

    public Task<string> HelmAsync(string space, string[] arguments, params string[] values) =>
        Helm.RunAsync([.. arguments, "--namespace", space], values, Helm.Variables(_folder));

    public Task<string> KubectlAsync(string space, params string[] arguments) =>
        ChildProcess.RunAsync(Tools.Require("k8s/bin/kubectl"), ["--namespace", space, .. arguments], Helm.Variables(_folder));

    public async Task<YamlNode> GetAsync(string space, params string[] what) => Manifests.Parse(await KubectlAsync(space, ["get", .. what, "--output=yaml"]))[0];

    public async ValueTask DisposeAsync()
    {
        while (_servers.TryPop(out var server))
        {
            await server.DisposeAsync();
        }

        _folder.Dispose();
    }

    private async Task StartAsync()
    {
        var (store, peer, port) = ($"http://127.0.0.1:{TestEnvironment.FreePort()}", $"http://127.0.0.1:{TestEnvironment.FreePort()}", TestEnvironment.FreePort());
        var (url, token) = ($"https://127.0.0.1:{port}", Guid.NewGuid().ToString("N"));
        var (certificate, key) = (_folder.Write("tls.crt", TestCertificate.CertificatePem), _folder.Write("tls.key", TestCertificate.KeyPem));
        var kubeconfig = _folder.Write("kubeconfig", $$"""
            apiVersion: v1
            kind: Config
            current-context: test
            contexts: [{ name: test, context: { cluster: test, user: test } }]
            clusters: [{ name: test, cluster: { server: "{{url}}", certificate-authority: tls.crt } }]
            users: [{ name: test, user: { token: "{{token}}" } }]
            """);

        Start(
            "etcd", $"--data-dir={_folder["etcd"]}", $"--listen-client-urls={store}", $"--advertise-client-urls={store}",
            $"--listen-peer-urls={peer}", $"--initial-advertise-peer-urls={peer}", $"--initial-cluster=default={peer}");
        Start(
            "kube-apiserver", $"--etcd-servers={store}", "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", $"--secure-port={port}",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/24", $"--tls-cert-file={certificate}", $"--tls-private-key-file={key}",
            $"--token-auth-file={_folder.Write("tokens.csv", $"{token},admin,1,system:masters")}", "--authorization-mode=RBAC",
            $"--service-account-key-file={certificate}", $"--service-account-signing-key-file={key}", $"--service-account-issuer={url}");

        using var client = TestCertificate.CreateTrustingClient();
        client.DefaultRequestHeaders.Authorization = new("Bearer", token);
        await Eventually.True(() => IsReadyAsync(client, url), seconds: 120, what: "kube-apiserver is ready");

        Start("kube-controller-manager", $"--kubeconfig={kubeconfig}", "--secure-port=0", "--leader-elect=false", "--controllers=deployment,replicaset,disruption");
        await KubectlAsync("default", "apply", "--filename", Helm.Fixture("crds.yaml"));
        await Eventually.True(async () => (await GetAsync("default", "crds")).Items("items").All(IsEstablished));
    }

    private static bool IsEstablished(YamlNode definition) => definition.Find("status", "conditions") is YamlSequenceNode conditions
        && conditions.Any(condition => condition.Text("type") == "Established" && condition.Text("status") == "True");

    private void Start(string program, params string[] arguments) => _servers.Push(Tools.StartServer(Tools.Require($"k8s/bin/{program}"), arguments));

    private async Task<bool> IsReadyAsync(HttpClient client, string url)
    {
        try
        {
            return await client.GetStringAsync($"{url}/readyz") == "ok";
        }
        catch (HttpRequestException)
        {
            return _servers.FirstOrDefault(server => server.Exited.IsCompleted) is { } ended ? throw new InvalidOperationException(ended.Output) : false;
        }
    }
}
