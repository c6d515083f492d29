using System.Buffers;
using System.Globalization;
using System.Text;
using Storage.Common;
using Storage.Core.S3;
using TransferWorker.Messages;

namespace TransferWorker.Model;

/// <summary>A parsed URL of a file to read. Its text form has no query, so it is safe to log.</summary>
/// <param name="Scheme">In lower case.</param>
/// <param name="Host">A host name in lower-case ASCII, or a bucket. Empty for <c>file://</c>.</param>
/// <param name="Port">0 where the scheme has none.</param>
/// <param name="Path">Decoded and normalised, without its leading slash. In S3, the key.</param>
internal sealed record SourceAddress(string Scheme, string Host, int Port, string Path)
{
    public const int MaxLength = 16 * 1024;
    public const int SftpPort = 22;
    public const int SmbPort = 445;

    private const string NoUserName = "It may not carry a user name. Put credentials in the config, under Sources.";

    private static readonly SearchValues<char> Sendable = Characters.Where(character => character is > ' ' and <= '~');

    /// <summary>For HTTP, the URL as it was written: a signature may depend on every byte.</summary>
    public Uri? Url { get; private init; }

    public string? VersionId { get; private init; }

    /// <summary>Whether servers could disagree on where the path leads, as with <c>a%2F../b</c>.</summary>
    public bool IsAmbiguous { get; private init; }

    public bool IsFolder => Url is null && Path is "" or [.., '/'];

    /// <summary>The host without the brackets of an IPv6 address.</summary>
    public string BareHost => Host.Trim('[', ']');

    public string Origin => (Url?.IsDefaultPort ?? (Scheme, Port) is (_, 0) or ("sftp", SftpPort) or ("smb", SmbPort)) ? $"{Scheme}://{Host}" : $"{Scheme}://{Host}:{Port}";

    public static SourceAddress Parse(string text)
    {
        text = text.Trim();
        var separator = text.IndexOf("://", StringComparison.Ordinal);
        if (separator is < 1 or > 16 || text.Length > MaxLength || text.AsSpan().ContainsAny(Characters.Control))
        {
            throw Malformed($"Give a whole URL such as https://host/a.jpg, s3://bucket/a.jpg or file:///mnt/a.jpg, of at most {MaxLength} characters on one line.");
        }

        Span<char> scheme = stackalloc char[separator];
        text.AsSpan(0, separator).ToLowerInvariant(scheme);
        var rest = text.AsSpan(separator + 3);
        return scheme switch
        {
            "http" or "https" => ParseHttp(text, separator + 3),
            "s3" => ParseS3(rest),
            "file" => ParseFile(rest),
            "sftp" => ParseRemote("sftp", SftpPort, rest),
            "smb" => ParseRemote("smb", SmbPort, rest),
            _ => throw Malformed("Its scheme must be http, https, s3, file, sftp or smb."),
        };
    }

    public static SourceAddress ForS3(S3Location location)
    {
        if (!Names.IsBucket(location.Bucket))
        {
            throw Malformed("It does not name a bucket.");
        }

        // S3 takes dot segments literally, but some look-alikes resolve them, even out of the bucket.
        return new("s3", location.Bucket, 0, location.Key) { VersionId = location.VersionId, IsAmbiguous = UrlPath.HasDotSegment(location.Key) };
    }

    public override string ToString() => $"{Origin}/{Path}";

    private static TransferException Malformed(string remedy) => TransferException.BadMessage($"The source is not a usable URL. {remedy}");

    private static SourceAddress ParseS3(ReadOnlySpan<char> rest)
    {
        var slash = rest.IndexOf('/');
        return ForS3(slash < 0 ? new(rest.ToString(), "") : new(rest[..slash].ToString(), rest[(slash + 1)..].ToString()));
    }

    private static SourceAddress ParseFile(ReadOnlySpan<char> rest)
    {
        rest = rest.StartsWith("localhost/", StringComparison.OrdinalIgnoreCase) ? rest["localhost".Length..] : rest;
        var path = rest.StartsWith('/') ? UrlPath.Normalize(rest[1..], out _) : throw Malformed("A file's URL has three slashes: file:///mnt/a.jpg.");
        return path.Contains('\0', StringComparison.Ordinal) ? throw Malformed("Its path holds a zero byte.") : new("file", "", 0, path);
    }

    private static SourceAddress ParseRemote(string scheme, int port, ReadOnlySpan<char> rest)
    {
        var server = rest.IndexOf('/') is >= 0 and var slash ? rest[..slash] : rest;
        if (server.Contains('@'))
        {
            throw Malformed(NoUserName);
        }

        var name = server.LastIndexOf(':') is var colon && colon > server.LastIndexOf(']') ? server[..colon] : server;
        var host = name.ToString().ToLowerInvariant();
        var hasValidPort = name.Length == server.Length || (int.TryParse(server[(colon + 1)..], NumberStyles.None, CultureInfo.InvariantCulture, out port) && port is > 0 and <= ushort.MaxValue);
        if (!hasValidPort || !Ascii.IsValid(name) || Uri.CheckHostName(host) is var type && (type == UriHostNameType.Unknown || (type == UriHostNameType.IPv6) != host.StartsWith('[')))
        {
            throw Malformed($"Its host or port is invalid. Write {scheme}://host/path or {scheme}://host:port/path.");
        }

        var path = UrlPath.Normalize(rest[Math.Min(server.Length + 1, rest.Length)..], out var isAmbiguous);
        return path.Contains('\0', StringComparison.Ordinal) ? throw Malformed("Its path holds a zero byte.")
            : scheme == "smb" && path.AsSpan().ContainsAny('\\', ':') ? throw Malformed("An SMB path has slashes between its names, and no backslash or colon.")
            : new(scheme, host, port, path) { IsAmbiguous = isAmbiguous };
    }

    private static SourceAddress ParseHttp(string text, int hostStart)
    {
        var url = text.AsSpan(0, text.IndexOf('#', StringComparison.Ordinal) is >= 0 and var fragment ? fragment : text.Length);
        var hostEnd = url[hostStart..].IndexOfAny('/', '?') is >= 0 and var length ? hostStart + length : url.Length;
        if (url[hostStart..hostEnd].ContainsAny('@', '\\'))
        {
            throw Malformed(NoUserName);
        }

        var target = url[hostEnd..];
        var sent = url.Length == text.Length && target.StartsWith('/') && !target.ContainsAnyExcept(Sendable) ? text : MakeSendable(url[..hostEnd], target);
        if (!Uri.TryCreate(sent, HttpHandlers.Verbatim, out var uri) || HostOf(uri) is not { Length: > 0 } host)
        {
            throw Malformed("Its host or port is invalid.");
        }

        var rawPath = target.IndexOf('?') is >= 0 and var query ? target[..query] : target;
        var path = UrlPath.Normalize(rawPath.IsEmpty ? rawPath : rawPath[1..], out var isAmbiguous);
        return new(uri.Scheme, host, uri.Port, path) { Url = uri, IsAmbiguous = isAmbiguous };
    }

    private static string? HostOf(Uri uri)
    {
        try
        {
            return uri.HostNameType == UriHostNameType.IPv6 ? uri.Host : uri.IdnHost;
        }
        catch (UriFormatException)
        {
            return null;
        }
    }

    /// <summary>Encodes only what HTTP cannot carry: spaces, and anything outside ASCII.</summary>
    private static string MakeSendable(ReadOnlySpan<char> origin, ReadOnlySpan<char> target)
    {
        var text = new TextBuilder(stackalloc char[512]);
        text.Append(origin);
        text.Append(target.StartsWith('/') ? "" : "/");
        text.AppendEscaped(target, Sendable);
        var sendable = text.ToString();
        text.Dispose();
        return sendable;
    }
}
