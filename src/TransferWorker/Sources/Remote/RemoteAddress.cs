using System.Globalization;
using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Sources.Remote;

/// <summary>Parses the URL of a file on a server that has no queries: <c>scheme://host:port/path</c>.</summary>
internal static class RemoteAddress
{
    public static SourceAddress Parse(string scheme, string url, int defaultPort)
    {
        var rest = url.AsSpan(scheme.Length + SourceKinds.SchemeSeparator.Length);
        var slash = rest.IndexOf('/');
        var server = slash < 0 ? rest : rest[..slash];
        if (server.Contains('@'))
        {
            throw TransferException.BadUrl("It may not carry a user name. Put credentials in the config, under Sources.");
        }

        // An IPv6 address has colons of its own, inside brackets.
        var colon = server.LastIndexOf(':');
        var hasPort = colon > server.LastIndexOf(']');
        var name = hasPort ? server[..colon] : server;
        var port = hasPort ? ParsePort(server[(colon + 1)..]) : defaultPort;
        var host = name.ToString().ToLowerInvariant();
        if (port == 0 || !Ascii.IsValid(name) || !IsHost(host))
        {
            throw TransferException.BadUrl($"Its host or port is invalid. Write {scheme}://host/path or {scheme}://host:port/path.");
        }

        var path = UrlPath.Normalize(slash < 0 ? [] : rest[(slash + 1)..], out var isAmbiguous);
        if (path.Contains('\0', StringComparison.Ordinal))
        {
            throw TransferException.BadUrl("Its path holds a zero byte.");
        }

        return new SourceAddress(scheme, host, port, path) { IsAmbiguous = isAmbiguous, IsDefaultPort = port == defaultPort };
    }

    /// <summary>0 if it is invalid.</summary>
    private static int ParsePort(ReadOnlySpan<char> text) =>
        ushort.TryParse(text, NumberStyles.None, CultureInfo.InvariantCulture, out var port) ? port : 0;

    private static bool IsHost(string host) => Uri.CheckHostName(host) switch
    {
        UriHostNameType.Unknown => false,
        UriHostNameType.IPv6 => host.StartsWith('['),
        _ => !host.StartsWith('['),
    };
}
