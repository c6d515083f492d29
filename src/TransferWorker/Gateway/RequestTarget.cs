using System.Net;
using System.Text;
using System.Text.Unicode;
using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Gateway;

/// <summary>A request's <c>/{resource}/{route}/{key}</c>, read as it was sent: Kestrel's own path has its dots resolved, and half its escapes undone.</summary>
internal readonly record struct RequestTarget(string Resource, string Route, string EncodedKey)
{
    public static RequestTarget Parse(string rawTarget)
    {
        var parts = rawTarget.Split('?', 2)[0].Split('/', 4);
        return parts[0].Length > 0 ? new("", "", "") : new(parts.ElementAtOrDefault(1) ?? "", parts.ElementAtOrDefault(2) ?? "", parts.ElementAtOrDefault(3) ?? "");
    }

    /// <summary>The key below a route's prefix, which it cannot leave.</summary>
    public string DecodeKey(string prefix)
    {
        var encoded = Encoding.UTF8.GetBytes(EncodedKey.Replace("+", "%2B", StringComparison.Ordinal));
        var utf8 = WebUtility.UrlDecodeToBytes(encoded, 0, encoded.Length);
        var key = Encoding.UTF8.GetString(utf8);
        return key.Length == 0 || (Utf8.IsValid(utf8) && KeyTemplate.IsValidKey(prefix + key) && !UrlPath.HasDotSegment(key))
            ? key
            : throw Refusal.BadRequest($"A key is percent-encoded UTF-8 of up to {KeyTemplate.MaxKeyLength} bytes, with no control character and no empty, '.' or '..' segment.");
    }
}
