using System.Text.Json.Nodes;

namespace Testing.Servers;

/// <summary>A receiver that checks each delivery with npm's cloudevents and standardwebhooks. It is in fauxqs/receiver.js.</summary>
public sealed class WebhookReceiver(string secret) : IAsyncDisposable
{
    private const string Ready = "listening on ";

    private readonly ChildProcess _process = Tools.StartServer(Tools.Require("node/bin/node"), [Tools.Require("fauxqs/receiver.js"), "0", secret]);

    /// <summary>Each accepted event, or an object with "refused".</summary>
    public List<JsonNode> Deliveries => [.. _process.Lines.Where(line => line.StartsWith('{')).Select(line => JsonNode.Parse(line)!)];

    public async Task<string> UrlAsync()
    {
        await Eventually.True(() => _process.Output.Contains(Ready, StringComparison.Ordinal));
        return $"http://127.0.0.1:{_process.Lines.First(line => line.StartsWith(Ready, StringComparison.Ordinal))[Ready.Length..]}/hooks/media";
    }

    public ValueTask DisposeAsync() => _process.DisposeAsync();
}
