using System.Text.RegularExpressions;
using TransferWorker.Stores;

namespace TransferWorker.Configuration;

/// <summary>An SQS queue's URL, or else a folder.</summary>
internal sealed record QueueLocation(string? Url, string? Folder)
{
    public override string ToString() => Url ?? Folder!;
}

/// <summary>Reads settings that are a URL or a folder. What looks like a mistyped URL is never taken for a folder.</summary>
internal static partial class Locations
{
    public static QueueLocation Queue(string text, Section section)
    {
        if (Folder(text, section) is { } folder)
        {
            return new QueueLocation(null, folder);
        }

        return Uri.TryCreate(text, UriKind.Absolute, out var url) && url is { Scheme: "http" or "https", Query: "", UserInfo: "", AbsolutePath.Length: > 1 }
            ? new QueueLocation(text.TrimEnd('/'), null)
            : throw new FormatException("Give the queue's URL, such as https://sqs.eu-west-1.amazonaws.com/123456789012/name, or a folder.");
    }

    public static Destination Destination(string text, Section section) =>
        text.StartsWith("s3://", StringComparison.OrdinalIgnoreCase) ? Stores.Destination.ForBucket(text["s3://".Length..])
        : Folder(text, section) is { } folder ? Stores.Destination.ForFolder(folder)
        : throw new FormatException("Give s3://bucket, s3://bucket/prefix or a folder. A store's own URL belongs under Stores.");

    /// <summary>
    /// Beside an SQS queue, a bare name is far more likely a bucket or a queue than a folder. Taking it for one would
    /// move messages to a disk that goes away with its container.
    /// </summary>
    public static string NotABareName(string text, QueueLocation? queue, string remote) =>
        queue is { Url: not null } && !text.StartsWith('.') && !Path.IsPathRooted(text) && !LooksRemote().IsMatch(text)
            ? throw new FormatException($"'{text}' would be a local folder. Give {remote}, or write ./{text} if a folder is meant.")
            : text;

    public static Uri Endpoint(string text) =>
        Uri.TryCreate(text, UriKind.Absolute, out var url) && url is { Scheme: "http" or "https", Query: "", UserInfo: "" }
            ? url
            : throw new FormatException("Give an http:// or https:// URL, with no query and no user name.");

    private static string? Folder(string text, Section section) =>
        text.StartsWith("file:///", StringComparison.OrdinalIgnoreCase) && Uri.TryCreate(text, UriKind.Absolute, out var url) ? section.LocalPath(url.LocalPath)
        : LooksRemote().IsMatch(text) ? null
        : section.LocalPath(text);

    [GeneratedRegex(@"^[a-z][a-z0-9+.-]+:|^(s3|https?)//|amazonaws\.com|^[$~]|[{<]", RegexOptions.IgnoreCase)]
    private static partial Regex LooksRemote();
}
