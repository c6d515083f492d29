using System.Text.RegularExpressions;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>Resolves a Location header by hand, since <see cref="Uri"/> would re-encode it and break its signature.</summary>
internal static partial class Redirects
{
    private static readonly SourceKinds Followed = new([new HttpSourceKind()]);

    /// <summary>Null if the response is no redirect.</summary>
    public static SourceAddress? Target(HttpResponseMessage response, SourceAddress from)
    {
        var isRedirect = (int)response.StatusCode is 301 or 302 or 303 or 307 or 308;
        if (!isRedirect || !response.Headers.NonValidated.TryGetValues("Location", out var location))
        {
            return null;
        }

        return Resolve(location.First(), from);
    }

    public static SourceAddress Resolve(string location, SourceAddress from)
    {
        var origin = $"{from.Scheme}://{from.Host}:{from.Port}";
        var path = from.Url!.PathAndQuery.Split('?')[0];
        var url = location switch
        {
            ['/', '/', ..] => $"{from.Scheme}:{location}",
            ['/', ..] => origin + location,
            ['?', ..] => origin + path + location,
            _ when HasScheme().IsMatch(location) => location,
            _ => origin + Merge(path, location),
        };

        try
        {
            return Followed.ParseAddress(url);
        }
        catch (TransferException unusable)
        {
            throw TransferException.Permanent(
                Stage.Source,
                Reason.NotAllowed,
                $"{from} redirects to a place that is not allowed. {unusable.Message}");
        }
    }

    private static string Merge(string path, string relative)
    {
        var folder = path[..path.LastIndexOf('/')];
        while (true)
        {
            if (relative.StartsWith("./", StringComparison.Ordinal))
            {
                relative = relative["./".Length..];
            }
            else if (relative.StartsWith("../", StringComparison.Ordinal))
            {
                relative = relative["../".Length..];
                folder = folder[..Math.Max(0, folder.LastIndexOf('/'))];
            }
            else
            {
                return $"{folder}/{relative}";
            }
        }
    }

    [GeneratedRegex("^[a-zA-Z][a-zA-Z0-9+.-]*:")]
    private static partial Regex HasScheme();
}
