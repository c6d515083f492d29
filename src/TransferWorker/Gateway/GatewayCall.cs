using Microsoft.AspNetCore.Http;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Gateway;

/// <summary>A request that its client has the right to make.</summary>
internal sealed record GatewayCall(HttpContext Http, GatewayRoute Route, string Key, GatewayMetrics Metrics)
{
    /// <summary>What it has stored so far. An error lists that too.</summary>
    public List<StoredFile> Stored { get; } = [];

    public CancellationToken Aborted => Http.RequestAborted;

    /// <summary>What a file of this request is called, in templates and in errors.</summary>
    public SourceAddress AddressOf(string path) => new("upload", Route.Name, Port: 0, path);

    public string? Query(string name) => Http.Request.Query[name] is [{ Length: > 0 } value, ..] ? value : null;

    public long? Number(string name, long least, long most) => Query(name) is not { } text ? null
        : long.TryParse(text, out var number) && number >= least && number <= most ? number
        : throw Refusal.BadRequest($"'{name}' must be a whole number from {least} to {most}.");
}
