using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Http.Features;
using Microsoft.AspNetCore.WebUtilities;
using static Microsoft.AspNetCore.Http.StatusCodes;

namespace TransferWorker.Gateway;

/// <summary>Writes what all operations' responses share: security headers, and errors as problem details.</summary>
internal static class GatewayResponses
{
    private const string RetryAfterSeconds = "5";

    /// <summary>Stored files are untrusted, so a browser must neither sniff their type nor run them.</summary>
    public static void SetSecurityHeaders(IHeaderDictionary headers)
    {
        headers.XContentTypeOptions = "nosniff";
        headers.ContentSecurityPolicy = "sandbox; default-src 'none'";
        headers.CacheControl = "private, no-cache";
    }

    /// <summary>The problem details also list what the request stored before it failed.</summary>
    public static Task WriteErrorAsync(HttpContext http, GatewayException error, List<StoredFile>? stored)
    {
        var response = http.Response;

        // Once a download has begun, only a broken connection can tell the client that it is incomplete.
        if (response.HasStarted || error.Status == GatewayException.ClientGone)
        {
            http.Abort();
            return Task.CompletedTask;
        }

        var allowedMethods = response.Headers.Allow;
        response.Clear();
        SetSecurityHeaders(response.Headers);
        response.StatusCode = error.Status;
        switch (error.Status)
        {
            case Status401Unauthorized:
                response.Headers.WWWAuthenticate = "Bearer";
                break;
            case Status405MethodNotAllowed:
                response.Headers.Allow = allowedMethods;
                break;
            case Status503ServiceUnavailable:
                response.Headers.RetryAfter = RetryAfterSeconds;
                break;
        }

        // The rest of the body is not worth reading just to keep the connection.
        if (http.Features.GetRequiredFeature<IHttpRequestBodyDetectionFeature>().CanHaveBody)
        {
            response.Headers.Connection = "close";
        }

        var title = ReasonPhrases.GetReasonPhrase(error.Status);
        var problem = new Problem(title, error.Status, error.Message, stored is { Count: > 0 } ? stored : null);
        return response.WriteAsJsonAsync(problem, GatewayJson.Default.Problem, "application/problem+json");
    }
}
