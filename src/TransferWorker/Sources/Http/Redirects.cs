using System.Text.RegularExpressions;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>Resolves a Location header by hand, since <see cref="Uri"/> would re-encode it and break its signature.</summary>
internal static partial class Redirects
{
    /// <summary>Null if the response is no redirect.</summary>
    public static SourceAddress? Target(HttpResponseMessage response, SourceAddress from) =>
        (int)response.StatusCode is 301 or 302 or 303 or 307 or 308 && response.Headers.NonValidated.TryGetValues("Location", out var location)
            ? Resolve(location.First(), from)
            : null;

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
            return SourceAddress.Parse(url) is { Url: not null } target ? target : throw TransferException.BadMessage("Only http and https are followed.");
        }
        catch (TransferException unusable)
        {
            throw TransferException.Permanent(Stage.Source, Reason.NotAllowed, $"{from} redirects to a place that is not allowed. {unusable.Message}");
        }
    }

    private static string Merge(string path, string relative)
    {
        var folder = path[..path.LastIndexOf('/')];
        for (; relative is ['.', '/', ..] or ['.', '.', '/', ..]; relative = relative[(relative.IndexOf('/', StringComparison.Ordinal) + 1)..])
        {
            folder = relative[1] == '.' ? folder[..Math.Max(0, folder.LastIndexOf('/'))] : folder;
        }

        return $"{folder}/{relative}";
    }

    [GeneratedRegex("^[a-zA-Z][a-zA-Z0-9+.-]*:")]
    private static partial Regex HasScheme();
}
