using System.Diagnostics.CodeAnalysis;
using System.Net;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using Storage.Common;
using TransferWorker.Configuration;

namespace TransferWorker.Sources.Http;

internal sealed record HttpSourceSettings : SourceSettings
{
    private static readonly string[] ReservedHeaders =
        ["Range", "If-Range", "Connection", "Transfer-Encoding", "Content-Length", "Content-Type"];

    private static readonly string[] HarmlessHeaders =
        ["User-Agent", "Accept", "Accept-Encoding", "Accept-Language", "Accept-Charset", "Cache-Control", "Pragma", "From", "Referer"];

    [SetsRequiredMembers]
    public HttpSourceSettings(Section section, SourceSettings common)
        : base(common)
    {
        var proxy = section.Secret("Proxy");
        Headers = ReadHeaders(section);
        Proxy = ReadProxy(proxy, section);
        UsesSystemProxy = proxy is null;
        TrustedRoots = section.Certificates("CaFile");
        AllowUnknownEnd = section.Flag("AllowUnknownEnd") ?? false;

        // Where many hosts are expected, no one of them gets every worker.
        if (AllowsAnyHost && !section.Has("MaxConcurrency"))
        {
            MaxConcurrency = (MaxConcurrency + 1) / 2;
        }

        var hasCredentials = section.Has("HeaderFiles")
            || Headers.Any(header => header.Key.ToLowerInvariant() is "authorization" or "cookie");
        if (AllowsAnyHost && hasCredentials)
        {
            section.Report("Prefix", "It allows any host, so any host would get these credentials. Name the host.");
        }
    }

    public KeyValuePair<string, string>[] Headers { get; }

    public WebProxy? Proxy { get; }

    public bool UsesSystemProxy { get; }

    public X509Certificate2Collection? TrustedRoots { get; }

    public bool AllowUnknownEnd { get; }

    public bool AllowsAnyHost => Prefix.Root is null;

    /// <summary>Whether it sends a header that may be a key or a password.</summary>
    public bool HasLogin => SecretHeaderNames.Any();

    public override string? Warning
    {
        get
        {
            var names = string.Join(", ", SecretHeaderNames);
            if (!AllowsAnyHost || names.Length == 0)
            {
                return null;
            }

            return $"its Prefix allows any host, so whichever host a message names gets {names}. If that is a secret, name the host.";
        }
    }

    private IEnumerable<string> SecretHeaderNames =>
        Headers.Select(header => header.Key).Except(HarmlessHeaders, StringComparer.OrdinalIgnoreCase);

    private static KeyValuePair<string, string>[] ReadHeaders(Section section)
    {
        var user = section.Text("User");
        var password = section.Secret("Password");
        List<KeyValuePair<string, string>> headers =
        [
            .. section.Map("Headers", ParseHeader),
            .. section.Map("HeaderFiles", (name, file) => ParseHeader(name, section.ReadFile(file))),
        ];
        if (user is not null)
        {
            headers.Add(new("Authorization", "Basic " + Convert.ToBase64String(Encoding.UTF8.GetBytes($"{user}:{password}"))));
        }
        else if (password is not null)
        {
            section.Report("User", "It is required with a password.");
        }

        foreach (var (name, _) in headers.CountBy(header => header.Key, StringComparer.OrdinalIgnoreCase).Where(header => header.Value > 1))
        {
            section.Report("Headers", $"{name} is set more than once, counting HeaderFiles and User. Keep one.");
        }

        return [.. headers];
    }

    private static string ParseHeader(string name, string value)
    {
        if (!HeaderText.IsName(name) || ReservedHeaders.Contains(name, StringComparer.OrdinalIgnoreCase))
        {
            throw new FormatException("This is not a header that a source may set.");
        }

        if (!HeaderText.IsValue(value))
        {
            throw new FormatException("A header's value is one line of printable ASCII.");
        }

        return value;
    }

    private static WebProxy? ReadProxy(string? text, Section section)
    {
        if (text is null || text.Equals("none", StringComparison.OrdinalIgnoreCase))
        {
            return null;
        }

        if (!Uri.TryCreate(text, UriKind.Absolute, out var url) || url.Scheme is not ("http" or "https" or "socks5"))
        {
            section.Report("Proxy", "Give an http://, https:// or socks5:// URL, or 'none'.");
            return null;
        }

        // The password stays out of the address, which errors quote.
        var proxy = new WebProxy($"{url.Scheme}://{url.Authority}");
        if (url.UserInfo.Split(':', 2) is [var user, var password])
        {
            proxy.Credentials = new NetworkCredential(Uri.UnescapeDataString(user), Uri.UnescapeDataString(password));
        }

        return proxy;
    }
}
