using System.Buffers;
using Storage.Common;
using TransferWorker.Model;

namespace TransferWorker.Sources.Http;

/// <summary>Parses an http or https URL, and keeps it as it was written.</summary>
internal static class HttpAddress
{
    private static readonly SearchValues<char> Sendable = Characters.Where(character => character is > ' ' and <= '~');

    public static SourceAddress Parse(string text)
    {
        var url = Before(text, '#');
        var hostStart = url.IndexOf(SourceKinds.SchemeSeparator) + SourceKinds.SchemeSeparator.Length;
        var hostLength = url[hostStart..].IndexOfAny('/', '?');
        var hostEnd = hostLength < 0 ? url.Length : hostStart + hostLength;
        if (url[hostStart..hostEnd].ContainsAny('@', '\\'))
        {
            throw TransferException.BadUrl("It may not carry a user name. Put credentials in the config, under Sources.");
        }

        var target = url[hostEnd..];
        var isSendable = url.Length == text.Length && target.StartsWith('/') && !target.ContainsAnyExcept(Sendable);
        var sent = isSendable ? text : MakeSendable(url[..hostEnd], target);
        if (!Uri.TryCreate(sent, HttpHandlers.Verbatim, out var uri) || HostOf(uri) is not { Length: > 0 } host)
        {
            throw TransferException.BadUrl("Its host or port is invalid.");
        }

        var rawPath = Before(target, '?');
        var path = UrlPath.Normalize(rawPath.IsEmpty ? rawPath : rawPath[1..], out var isAmbiguous);
        return new SourceAddress(uri.Scheme, host, uri.Port, path)
        {
            Url = uri,
            IsAmbiguous = isAmbiguous,
            IsDefaultPort = uri.IsDefaultPort,
        };
    }

    private static ReadOnlySpan<char> Before(ReadOnlySpan<char> text, char mark)
    {
        var index = text.IndexOf(mark);
        return index < 0 ? text : text[..index];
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
        if (!target.StartsWith('/'))
        {
            text.Append('/');
        }

        text.AppendEscaped(target, Sendable);
        var sendable = text.ToString();
        text.Dispose();
        return sendable;
    }
}
