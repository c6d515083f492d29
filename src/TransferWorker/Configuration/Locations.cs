using System.Text.RegularExpressions;

namespace TransferWorker.Configuration;

/// <summary>Reads settings that are a URL or a folder. What looks like a mistyped URL is never taken for a folder.</summary>
internal static partial class Locations
{
    /// <summary>Null unless it is an http or https URL with no query and no user name.</summary>
    public static Uri? TryParseHttpUrl(string text)
    {
        var isUrl = Uri.TryCreate(text, UriKind.Absolute, out var url);
        return isUrl && url is { Scheme: "http" or "https", Query: "", UserInfo: "" } ? url : null;
    }

    public static Uri ParseEndpoint(string text) =>
        TryParseHttpUrl(text) ?? throw new FormatException("Give an http:// or https:// URL, with no query and no user name.");

    /// <summary>The full path, or null if the text is no folder.</summary>
    public static string? TryParseFolder(string text, Section section)
    {
        if (text.StartsWith("file:///", StringComparison.OrdinalIgnoreCase) && Uri.TryCreate(text, UriKind.Absolute, out var url))
        {
            return section.LocalPath(url.LocalPath);
        }

        return LooksRemote().IsMatch(text) ? null : section.LocalPath(text);
    }

    /// <summary>
    /// Beside a remote queue, a bare name is far more likely a bucket or a queue than a folder. Taking it for one would
    /// move messages to a disk that goes away with its container.
    /// </summary>
    public static void RefuseBareName(string text, string likelyMeant)
    {
        if (!text.StartsWith('.') && !Path.IsPathRooted(text) && !LooksRemote().IsMatch(text))
        {
            throw new FormatException($"'{text}' would be a local folder. Give {likelyMeant}, or write ./{text} if a folder is meant.");
        }
    }

    [GeneratedRegex(@"^[a-z][a-z0-9+.-]+:|^(s3|https?)//|amazonaws\.com|^[$~]|[{<]", RegexOptions.IgnoreCase)]
    private static partial Regex LooksRemote();
}
