using System.Diagnostics;
using System.Security.Cryptography;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.AspNetCore.WebUtilities;
using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Telemetry;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>Finds a request's client and endpoint, and turns whatever fails into problem details.</summary>
internal sealed class GatewayHandler
{
    private readonly IReadOnlyList<GatewayClient> _clients;
    private readonly GatewayRoutes _routes;
    private readonly Endpoint[] _endpoints;
    private readonly GatewayMetrics _metrics;
    private readonly ILogger _log;

    public GatewayHandler(
        GatewaySettings settings, GatewayRoutes routes, UploadEndpoints uploads, FileEndpoints reads, GatewayMetrics metrics, ILogger<GatewayHandler> log)
    {
        _clients = settings.Clients;
        _routes = routes;
        _metrics = metrics;
        _log = log;
        _endpoints =
        [
            new("put", "PUT", "files", HasKey: true, Writes: true, uploads.PutAsync),
            new("form", "POST", "files", HasKey: false, Writes: true, uploads.PostFormAsync),
            new("get", "GET", "files", HasKey: true, Writes: false, FileEndpoints.ServeAsync),
            new("head", "HEAD", "files", HasKey: true, Writes: false, FileEndpoints.ServeAsync),
            new("delete", "DELETE", "files", HasKey: true, Writes: true, FileEndpoints.DeleteAsync),
            new("list", "GET", "files", HasKey: false, Writes: false, FileEndpoints.ListAsync),
            new("presign_get", "POST", "download-urls", HasKey: true, Writes: false, reads.PresignGetAsync),
            new("presign_put", "POST", "upload-urls", HasKey: true, Writes: true, reads.PresignPutAsync),
            new("job", "POST", "jobs", HasKey: false, Writes: true, uploads.EnqueueAsync),
        ];
        metrics.ObserveActive(() => ActiveRequests.Value);
    }

    public PendingCount ActiveRequests { get; } = new();

    public async Task HandleAsync(HttpContext http)
    {
        var (startedAt, target) = (Stopwatch.GetTimestamp(), RequestTarget.Parse(http.Features.GetRequiredFeature<IHttpRequestFeature>().RawTarget));
        var atPath = Array.FindAll(_endpoints, known => known.Resource == target.Resource && known.HasKey == (target.EncodedKey.Length > 0) && target.Route.Length > 0);
        var (client, endpoint) = (Identify(http.Request), Array.Find(atPath, known => known.Method == http.Request.Method));
        var route = client?.Uses(target.Route) == true ? _routes[target.Route] : null;
        var (routeName, operation, status) = (route?.Name ?? "", endpoint?.Operation ?? "other", (int?)null);
        GatewayCall? call = null;
        ActiveRequests.Increment();
        try
        {
            SetSafeHeaders(http.Response.Headers);
            if (target is ("openapi.json", "", "") && HttpMethods.IsGet(http.Request.Method))
            {
                await SendOpenApiAsync(http);
                return;
            }

            Admit(http, client, endpoint, route, atPath);
            await endpoint!.RunAsync(call = new GatewayCall(http, route!, target.DecodeKey(route!.Prefix), _metrics));
        }
        catch (Exception exception)
        {
            var isGone = http.RequestAborted.IsCancellationRequested || exception is ConnectionResetException;
            var refusal = isGone ? new Refusal(Refusal.ClientGone, "The client hung up.") : Refusal.From(exception);
            var (level, detail) = (refusal.Status >= Status500InternalServerError ? LogLevel.Warning : LogLevel.Debug, SafeText.Clean(refusal.Cause ?? refusal.Message));
            _log.GatewayRefused(level, routeName, operation, client?.Name ?? "none", refusal.Status, detail);
            status = refusal.Status;
            await RefuseAsync(http, refusal, call?.Stored);
        }
        finally
        {
            _metrics.CountRequest(routeName, operation, status ?? http.Response.StatusCode, Stopwatch.GetElapsedTime(startedAt));
            ActiveRequests.Decrement();
        }
    }

    // Whatever a browser is shown from here, it neither guesses its type nor runs it.
    private static void SetSafeHeaders(IHeaderDictionary headers) =>
        (headers.XContentTypeOptions, headers.ContentSecurityPolicy, headers.CacheControl) = ("nosniff", "sandbox; default-src 'none'", "private, no-cache");

    private static void Admit(HttpContext http, GatewayClient? client, Endpoint? endpoint, GatewayRoute? route, Endpoint[] atPath)
    {
        if (client is null)
        {
            throw new Refusal(Status401Unauthorized, "Send a client's token as 'Authorization: Bearer TOKEN'.");
        }

        if (endpoint is null)
        {
            http.Response.Headers.Allow = string.Join(", ", atPath.Select(known => known.Method));
            throw new Refusal(atPath.Length > 0 ? Status405MethodNotAllowed : Status404NotFound, "There is no such operation. /openapi.json lists them.");
        }

        // A route that does not exist looks like one that is someone else's.
        if (route is null || (endpoint.Writes && !client.CanWrite))
        {
            throw new Refusal(Status403Forbidden, route is null ? "This client may not use that route." : "This client may only read.");
        }

        if (endpoint.Writes && http.Request.Headers is { IfMatch.Count: > 0 } or { IfNoneMatch.Count: > 0 } or { IfUnmodifiedSince.Count: > 0 })
        {
            throw Refusal.BadRequest("A write takes no condition. To keep what is there, give the route 'IfExists: skip'.");
        }
    }

    private static async Task SendOpenApiAsync(HttpContext http)
    {
        await using var document = typeof(GatewayHandler).Assembly.GetManifestResourceStream("openapi.json")!;
        http.Response.ContentType = "application/json";
        await document.CopyToAsync(http.Response.Body, http.RequestAborted);
    }

    private static Task RefuseAsync(HttpContext http, Refusal refusal, List<StoredFile>? stored)
    {
        // Once a download has begun, only a broken connection can tell the client that it is incomplete.
        if (http.Response.HasStarted || refusal.Status == Refusal.ClientGone)
        {
            http.Abort();
            return Task.CompletedTask;
        }

        var (headers, allowed) = (http.Response.Headers, http.Response.Headers.Allow);
        http.Response.Clear();
        SetSafeHeaders(headers);
        http.Response.StatusCode = refusal.Status;
        headers.Allow = refusal.Status == Status405MethodNotAllowed ? allowed : default;
        headers.WWWAuthenticate = refusal.Status == Status401Unauthorized ? "Bearer" : null;
        headers.RetryAfter = refusal.Status == Status503ServiceUnavailable ? "5" : null;
        headers.Connection = http.Features.GetRequiredFeature<IHttpRequestBodyDetectionFeature>().CanHaveBody ? "close" : null;
        var problem = new Problem(ReasonPhrases.GetReasonPhrase(refusal.Status), refusal.Status, refusal.Message, stored is [_, ..] ? stored : null);
        return http.Response.WriteAsJsonAsync(problem, GatewayJson.Default.Problem, "application/problem+json");
    }

    /// <summary>Compares hashes, and all of them, so the time taken tells nothing of a token or its length.</summary>
    private GatewayClient? Identify(HttpRequest request)
    {
        if (request.Headers.Authorization is not [{ } header] || !header.StartsWith("Bearer ", StringComparison.OrdinalIgnoreCase))
        {
            return null;
        }

        var (hash, found) = (GatewaySettings.HashOf(header["Bearer ".Length..].Trim()), (GatewayClient?)null);
        foreach (var client in _clients)
        {
            found = CryptographicOperations.FixedTimeEquals(hash, client.TokenHash) ? client : found;
        }

        return found;
    }

    private sealed record Endpoint(string Operation, string Method, string Resource, bool HasKey, bool Writes, Func<GatewayCall, Task> RunAsync);
}
