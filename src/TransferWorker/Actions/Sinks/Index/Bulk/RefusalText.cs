using System.Buffers.Text;
using System.Text;
using System.Text.Json;

namespace TransferWorker.Actions.Sinks.Index.Bulk;

/// <summary>The reason that a cluster, or a proxy before it, gives for refusing a request.</summary>
internal static class RefusalText
{
    private const int MaxReadBytes = 8192;
    private const int MaxLength = 300;

    // What a signed request's credentials start with, where AWS quotes the request.
    private static readonly string[] SignatureMarks = ["AWS4-HMAC", "x-amz-security-token"];

    /// <summary>Amazon OpenSearch Service throttles with a 403 in these words.</summary>
    public static bool IsThrottling(int status, string reason) =>
        status == 429 || (status == 403 && reason.Contains("Request throttled", StringComparison.OrdinalIgnoreCase));

    /// <summary>The reason, up to where it would quote the credentials in <paramref name="authorization"/>.</summary>
    public static async Task<string> ReadAsync(HttpResponseMessage response, string? authorization, CancellationToken cancellationToken)
    {
        var start = new byte[MaxReadBytes];
        var content = await response.Content.ReadAsStreamAsync(cancellationToken);
        var length = await content.ReadAtLeastAsync(start, start.Length, throwOnEndOfStream: false, cancellationToken);
        var body = Encoding.UTF8.GetString(start, 0, length);
        var reason = FindReason(body) ?? body;

        var positions = SecretsOf(authorization).Select(secret => reason.IndexOf(secret, StringComparison.OrdinalIgnoreCase));
        var end = positions.Where(position => position >= 0).Append(MaxLength).Min();
        return end < reason.Length ? $"{reason[..end]}…" : reason;
    }

    private static string? FindReason(string body)
    {
        try
        {
            using var json = JsonDocument.Parse(body);
            var root = json.RootElement;
            if (Field(root, "error") is { ValueKind: JsonValueKind.Object } error)
            {
                return $"{Field(error, "type")}: {Field(error, "reason")}";
            }

            return (Field(root, "error") ?? Field(root, "message") ?? Field(root, "Message"))?.ToString();
        }
        catch (Exception notJson) when (notJson is JsonException or InvalidOperationException)
        {
            return null;
        }
    }

    private static JsonElement? Field(JsonElement parent, string name) =>
        parent.ValueKind == JsonValueKind.Object && parent.TryGetProperty(name, out var value) ? value : null;

    private static List<string> SecretsOf(string? authorization)
    {
        List<string> secrets = [.. SignatureMarks];
        if (authorization is null)
        {
            return secrets;
        }

        // Both "Basic" and "ApiKey" are followed by name:secret in base64.
        var token = authorization.Split(' ', 2)[^1];
        secrets.Add(token.TrimEnd('='));
        if (Base64.IsValid(token))
        {
            var login = Encoding.UTF8.GetString(Convert.FromBase64String(token));
            secrets.Add(login.Split(':', 2)[^1]);
        }

        return secrets;
    }
}
