using Microsoft.AspNetCore.Http;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Gateway;

/// <summary>A request that its client has the right to make.</summary>
internal sealed record GatewayCall(HttpContext Http, GatewayClient Client, GatewayRoute Route, string Key, GatewayMetrics Metrics)
{
    /// <summary>What it has stored so far. An error lists that too.</summary>
    public List<StoredFile> Stored { get; } = [];

    public CancellationToken Aborted => Http.RequestAborted;

    /// <summary>What a file of this request is called, in templates and in errors.</summary>
    public SourceAddress AddressOf(string path) => new("upload", Route.Name, Port: 0, path);

    /// <summary>The first value of a query parameter. Null if it is missing or empty.</summary>
    public string? Query(string name)
    {
        var values = Http.Request.Query[name];
        return values.Count == 0 || string.IsNullOrEmpty(values[0]) ? null : values[0];
    }

    public long? QueryNumber(string name, long min, long max)
    {
        if (Query(name) is not { } text)
        {
            return null;
        }

        if (!long.TryParse(text, out var number) || number < min || number > max)
        {
            throw GatewayException.BadRequest($"'{name}' must be a whole number from {min} to {max}.");
        }

        return number;
    }
}
