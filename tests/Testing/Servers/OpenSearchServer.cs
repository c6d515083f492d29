using System.Net.Http.Json;
using System.Text.Json;
using DotNet.Testcontainers.Builders;

namespace Testing.Servers;

/// <summary>One OpenSearch node, without its security plugin.</summary>
public sealed class OpenSearchServer : TestServer
{
    private static readonly HttpClient Client = new();

    private Dictionary<string, string> Settings => new()
    {
        ["discovery.type"] = "single-node",
        ["http.port"] = $"{Port}",
        ["http.max_content_length"] = "300kb",
        ["cluster.routing.allocation.disk.threshold_enabled"] = "false",
    };

    public async Task<JsonElement> CallAsync(string method, string path, string? json = null)
    {
        using var reply = await Client.SendAsync(new(new HttpMethod(method), Url + path) { Content = json is null ? null : new StringContent(json, null, "application/json") });
        return reply.IsSuccessStatusCode ? await reply.Content.ReadFromJsonAsync<JsonElement>() : throw new InvalidOperationException(await reply.Content.ReadAsStringAsync());
    }

    public async Task<int> CountAsync(string index, string query = "*:*")
    {
        await CallAsync("POST", $"/{index}/_refresh");
        return (await CallAsync("GET", $"/{index}/_count?q={Uri.EscapeDataString(query)}")).GetProperty("count").GetInt32();
    }

    /// <summary>Unlike a count, this can be asked while the index is being created and none of its shards has started.</summary>
    public async Task<bool> HasIndexedAsync(string index)
    {
        var stats = await CallAsync("GET", $"/{index}/_stats/indexing");
        var primaries = stats.GetProperty("_all").GetProperty("primaries");
        return primaries.TryGetProperty("indexing", out var indexing) && indexing.GetProperty("index_total").GetInt32() > 0;
    }

    protected override ChildProcess StartProcess()
    {
        var prefix = Path.GetFullPath(Path.Join(Tools.Require("opensearch/bin/opensearch"), "../.."));
        var home = Path.Join(prefix, "libexec/opensearch");
        Directory.CreateDirectory(Path.Join(home, "plugins"));
        Folder.Write("config/log4j2.properties", "appender.out.type = Console\nappender.out.name = out\nrootLogger.level = warn\nrootLogger.appenderRef.out.ref = out\n");
        Folder.Write("config/opensearch.yml", string.Concat(Settings.Select(setting => $"{setting.Key}: {setting.Value}\n"))
            + $"network.host: 127.0.0.1\ntransport.port: {TestEnvironment.FreePort()}\npath.data: {Folder["data"]}\npath.logs: {Folder["logs"]}\n");
        var options = File.ReadLines(Path.Join(home, "config/jvm.options")).Where(line => !line.Contains("logs/") && !line.Contains("HeapDump") && !line.Contains("gc.log"));
        Folder.Write("config/jvm.options", string.Join('\n', options));
        string[] command = [Path.Join(home, "bin/opensearch")];

        // It refuses to run as root. Its new user may have no way into the checkout, so it gets a copy of the program.
        if (Environment.IsPrivilegedProcess)
        {
            ChildProcess.RunAsync("sh", ["-c", """cp -a "$1/." "$2/prefix"; chown 65534 "$2" "$2"/config "$2"/config/*""", "sh", prefix, Folder.Root]).Wait();
            prefix = Folder["prefix"];
            command = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", Path.Join(prefix, "libexec/opensearch/bin/opensearch")];
        }

        return Tools.StartServer(command[0], command[1..], new Dictionary<string, string?>
        {
            ["OPENSEARCH_JAVA_HOME"] = Path.Join(prefix, "lib/jvm"),
            ["OPENSEARCH_PATH_CONF"] = Folder["config"],
            ["OPENSEARCH_TMPDIR"] = Folder.Root,
            ["OPENSEARCH_JAVA_OPTS"] = "-Xms384m -Xmx384m -XX:TieredStopAtLevel=1",
        });
    }

    protected override ContainerBuilder DescribeContainer() => new ContainerBuilder("opensearchproject/opensearch:3.5.0")
        .WithEnvironment(Settings)
        .WithEnvironment("DISABLE_SECURITY_PLUGIN", "true")
        .WithEnvironment("DISABLE_INSTALL_DEMO_CONFIG", "true");

    protected override Task ProbeAsync() => CallAsync("GET", "/_cluster/health?wait_for_status=yellow");
}
