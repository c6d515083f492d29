using System.Net;
using System.Text;
using System.Text.Unicode;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Gateway;

/// <summary>
/// A request's <c>/{resource}/{route}/{key}</c>, read as it was sent. Kestrel's own path has its dot segments resolved, and is
/// partly unescaped.
/// </summary>
internal readonly record struct RequestTarget(string Resource, string Route, string EncodedKey)
{
    public bool HasRoute => Route.Length > 0;

    public bool HasKey => EncodedKey.Length > 0;

    public bool IsOpenApiDocument => Resource == "openapi.json" && !HasRoute && !HasKey;

    public static RequestTarget Parse(string rawTarget)
    {
        var path = rawTarget.Split('?', 2)[0];
        var segments = path.Split('/', 4);

        // A target that does not start with a slash, such as "*" or an absolute URL, matches no operation.
        if (segments[0].Length > 0)
        {
            return new RequestTarget("", "", "");
        }

        return new RequestTarget(
            Resource: segments.ElementAtOrDefault(1) ?? "",
            Route: segments.ElementAtOrDefault(2) ?? "",
            EncodedKey: segments.ElementAtOrDefault(3) ?? "");
    }

    /// <summary>The key below a route's prefix, which it cannot leave.</summary>
    public string DecodeKey(string prefix)
    {
        // The decoder is for forms, and would turn a plus sign into a space.
        var encoded = Encoding.UTF8.GetBytes(EncodedKey.Replace("+", "%2B", StringComparison.Ordinal));
        var utf8 = WebUtility.UrlDecodeToBytes(encoded, 0, encoded.Length);
        var key = Encoding.UTF8.GetString(utf8);
        if (key.Length > 0 && (!Utf8.IsValid(utf8) || !KeyTemplate.IsValidKey(prefix + key) || UrlPath.HasDotSegment(key)))
        {
            throw GatewayException.BadRequest(
                $"A key is percent-encoded UTF-8 of up to {KeyTemplate.MaxKeyLength} bytes, "
                + $"with no control character and no empty, '.' or '..' segment.");
        }

        return key;
    }
}
