using System.Globalization;
using System.Text.Json.Nodes;

namespace Deployment.Tests.Monitoring;

/// <summary>A real Prometheus on a free loopback port.</summary>
internal sealed class Prometheus : IAsyncDisposable
{
    private readonly TempFolder _folder = new();
    private readonly HttpClient _client = new() { BaseAddress = new Uri($"http://127.0.0.1:{TestEnvironment.FreePort()}") };
    private readonly ChildProcess _process;

    public Prometheus(string config) => _process = Tools.StartServer(
        Tools.Require("prometheus/bin/prometheus"),
        [$"--config.file={_folder.Write("prometheus.yaml", config)}", $"--storage.tsdb.path={_folder["data"]}", $"--web.listen-address={_client.BaseAddress.Authority}"]);

    public Task WaitUntilReadyAsync() => Eventually.True(() =>
        _process.Exited.IsCompleted ? throw new InvalidOperationException(_process.Output) : _process.Output.Contains("Server is ready", StringComparison.Ordinal));

    public async Task<JsonNode> GetAsync(string api)
    {
        using var response = await _client.GetAsync($"/api/v1/{api}");
        var body = await response.Content.ReadAsStringAsync();
        Assert.True(response.IsSuccessStatusCode, $"{Uri.UnescapeDataString(api)}\n{body}");
        return JsonNode.Parse(body)!["data"]!;
    }

    /// <summary>The samples that a chart could draw: NaN and infinities are left out.</summary>
    public async Task<List<(JsonNode Labels, double Value)>> QueryAsync(string query) =>
    [
        .. (await GetAsync($"query?query={Uri.EscapeDataString(query)}")).Items("result")
            .Select(series => (Labels: series["metric"]!, Value: double.TryParse($"{series["value"]![1]}", CultureInfo.InvariantCulture, out var value) ? value : double.NaN))
            .Where(sample => double.IsFinite(sample.Value)),
    ];

    public async ValueTask DisposeAsync()
    {
        await _process.DisposeAsync();
        _client.Dispose();
        _folder.Dispose();
    }
}
