using System.Diagnostics;
using System.Diagnostics.CodeAnalysis;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.Extensions.Logging;
using TransferWorker.Model;
using TransferWorker.Telemetry;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>Routes a request to its endpoint if its client may use it, and logs and counts the result.</summary>
internal sealed class GatewayHandler
{
    private readonly ClientAuthenticator _authenticator;
    private readonly GatewayRoutes _routes;
    private readonly Endpoint[] _endpoints;
    private readonly GatewayMetrics _metrics;
    private readonly ILogger _log;

    public GatewayHandler(
        ClientAuthenticator authenticator,
        GatewayRoutes routes,
        UploadEndpoints uploads,
        FileEndpoints files,
        GatewayMetrics metrics,
        ILogger<GatewayHandler> log)
    {
        _authenticator = authenticator;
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
            new("list", "GET", "files", HasKey: false, Writes: false, files.ListAsync),
            new("presign_get", "POST", "download-urls", HasKey: true, Writes: false, files.PresignGetAsync),
            new("presign_put", "POST", "upload-urls", HasKey: true, Writes: true, files.PresignPutAsync),
            new("job", "POST", "jobs", HasKey: false, Writes: true, uploads.EnqueueAsync),
        ];
        metrics.ObserveActive(() => ActiveRequests.Value);
    }

    public PendingCount ActiveRequests { get; } = new();

    public async Task HandleAsync(HttpContext http)
    {
        var startedAt = Stopwatch.GetTimestamp();
        var target = RequestTarget.Parse(http.Features.GetRequiredFeature<IHttpRequestFeature>().RawTarget);
        var client = _authenticator.Authenticate(http.Request);
        var endpoint = FindEndpoint(target, http.Request.Method);
        var route = client is not null && client.CanUse(target.Route) ? _routes[target.Route] : null;
        var routeName = route?.Name ?? "";
        var operation = endpoint?.Operation ?? "other";
        int? errorStatus = null;
        GatewayCall? call = null;
        ActiveRequests.Increment();
        try
        {
            GatewayResponses.SetSecurityHeaders(http.Response.Headers);
            if (target.IsOpenApiDocument && HttpMethods.IsGet(http.Request.Method))
            {
                await SendOpenApiAsync(http);
                return;
            }

            if (client is null)
            {
                throw new GatewayException(Status401Unauthorized, "Send a client's token as 'Authorization: Bearer TOKEN'.");
            }

            if (endpoint is null)
            {
                var allowedMethods = GetAllowedMethods(target);
                http.Response.Headers.Allow = allowedMethods;
                var status = allowedMethods.Length > 0 ? Status405MethodNotAllowed : Status404NotFound;
                throw new GatewayException(status, "There is no such operation. /openapi.json lists them.");
            }

            EnsureAllowed(http.Request, client, endpoint, route);
            call = new GatewayCall(http, client, route, target.DecodeKey(route.Prefix), _metrics);
            await endpoint.RunAsync(call);
        }
        catch (Exception exception)
        {
            var error = ToGatewayException(http, exception);
            var level = error.Status >= Status500InternalServerError ? LogLevel.Warning : LogLevel.Debug;
            var detail = SafeText.Clean(error.Cause ?? error.Message);
            _log.GatewayRefused(level, routeName, operation, client?.Name ?? "none", error.Status, detail);
            errorStatus = error.Status;
            await GatewayResponses.WriteErrorAsync(http, error, call?.Stored);
        }
        finally
        {
            _metrics.CountRequest(routeName, operation, errorStatus ?? http.Response.StatusCode, Stopwatch.GetElapsedTime(startedAt));
            ActiveRequests.Decrement();
        }
    }

    private static void EnsureAllowed(HttpRequest request, GatewayClient client, Endpoint endpoint, [NotNull] GatewayRoute? route)
    {
        // A route that does not exist looks like one that is someone else's.
        if (route is null)
        {
            throw new GatewayException(Status403Forbidden, "This client may not use that route.");
        }

        if (endpoint.Writes && !client.CanWrite)
        {
            throw new GatewayException(Status403Forbidden, "This client may only read.");
        }

        if (endpoint.Writes && HasPrecondition(request.Headers))
        {
            throw GatewayException.BadRequest("A write takes no condition. To keep what is there, give the route 'IfExists: skip'.");
        }
    }

    private static bool HasPrecondition(IHeaderDictionary headers) =>
        headers.IfMatch.Count > 0 || headers.IfNoneMatch.Count > 0 || headers.IfUnmodifiedSince.Count > 0;

    private static GatewayException ToGatewayException(HttpContext http, Exception exception)
    {
        if (http.RequestAborted.IsCancellationRequested || exception is ConnectionResetException)
        {
            return new GatewayException(GatewayException.ClientGone, "The client hung up.");
        }

        return GatewayException.From(exception);
    }

    private static async Task SendOpenApiAsync(HttpContext http)
    {
        await using var document = typeof(GatewayHandler).Assembly.GetManifestResourceStream("openapi.json")!;
        http.Response.ContentType = "application/json";
        await document.CopyToAsync(http.Response.Body, http.RequestAborted);
    }

    private Endpoint? FindEndpoint(RequestTarget target, string method)
    {
        foreach (var endpoint in _endpoints)
        {
            if (endpoint.Method == method && endpoint.Matches(target))
            {
                return endpoint;
            }
        }

        return null;
    }

    private string GetAllowedMethods(RequestTarget target) =>
        string.Join(", ", _endpoints.Where(endpoint => endpoint.Matches(target)).Select(endpoint => endpoint.Method));

    private sealed record Endpoint(
        string Operation, string Method, string Resource, bool HasKey, bool Writes, Func<GatewayCall, Task> RunAsync)
    {
        public bool Matches(RequestTarget target) => target.Resource == Resource && target.HasRoute && target.HasKey == HasKey;
    }
}
