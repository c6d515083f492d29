using System.Net;
using System.Security.Cryptography.X509Certificates;
using System.Text;
using Storage.Common;
using TransferWorker.Sources;

namespace TransferWorker.Configuration;

internal sealed record SourceSettings(string Name, SourcePrefix Prefix) : ReadLimits
{
    private static readonly (string[] Schemes, string[] Names)[] SettingsOfSomeSchemes =
    [
        (["http", "https"], ["Headers", "HeaderFiles", "Proxy", "ProxyFile", "CaFile", "AllowUnknownEnd"]),
        (["http", "https", "sftp", "smb"], ["User", "Password", "PasswordFile"]),
        (["sftp", "smb"], ["MaxConnections"]),
        (["sftp"], ["PrivateKey", "PrivateKeyFile", "Passphrase", "PassphraseFile", "HostKey", "KnownHostsFile"]),
        (["smb"], ["Domain", "RequireEncryption"]),
    ];

    private static readonly string[] OurOwnHeaders = ["Range", "If-Range", "Connection", "Transfer-Encoding", "Content-Length", "Content-Type"];

    /// <summary>For each host.</summary>
    public required int MaxConcurrency { get; init; }

    public required KeyValuePair<string, string>[] Headers { get; init; }

    public required WebProxy? Proxy { get; init; }

    public required bool UsesSystemProxy { get; init; }

    public required X509Certificate2Collection? TrustedRoots { get; init; }

    public required bool AllowUnknownEnd { get; init; }

    /// <summary>For SFTP and SMB.</summary>
    public RemoteSettings? Remote { get; init; }

    public static SourceSettings? Read(Section section, int workers)
    {
        var prefix = section.Required("Prefix", SourcePrefix.Parse, "Give the start of the URLs to allow, such as https://cdn.example.com/ or s3://bucket/.");
        var isOpenToAnyHost = prefix is { IsHttp: true, Root: null };
        var proxy = section.Secret("Proxy");
        var (user, password) = (section.Text("User"), section.Secret("Password"));
        var settings = new SourceSettings(section.Name, prefix!)
        {
            // Where many hosts are expected, no one of them gets every worker.
            MaxConcurrency = section.Integer("MaxConcurrency", isOpenToAnyHost ? (workers + 1) / 2 : workers, 1, Settings.MaxWorkers),
            ParallelRanges = section.Integer("ParallelRanges", 1, 1, 16),
            Timeout = section.Duration("Timeout", TimeSpan.FromSeconds(30), 0.1, 3600),
            MinSpeed = section.Size("MinSpeed", 1024, 0, 1L << 30),
            Headers = prefix is { IsRemote: true } ? ReadHeaders(section, null, null) : ReadHeaders(section, user, password),
            Proxy = ReadProxy(proxy, section),
            UsesSystemProxy = proxy is null,
            TrustedRoots = section.Certificates("CaFile"),
            AllowUnknownEnd = section.Flag("AllowUnknownEnd") ?? false,
            Remote = RemoteSettings.Read(section, prefix, user, password),
        };
        foreach (var (schemes, names) in SettingsOfSomeSchemes.Where(group => prefix is not null && !group.Schemes.Contains(prefix.Scheme)))
        {
            foreach (var name in names.Where(section.Has))
            {
                section.Report(name, $"It applies only to {string.Join(" and ", schemes.Select(scheme => $"{scheme}://"))} sources.");
            }
        }

        if (isOpenToAnyHost && (section.Has("HeaderFiles") || settings.Headers.Any(header => header.Key.ToLowerInvariant() is "authorization" or "cookie")))
        {
            section.Report("Prefix", "It allows any host, so any host would get these credentials. Name the host.");
        }

        return prefix is null ? null : settings;
    }

    private static KeyValuePair<string, string>[] ReadHeaders(Section section, string? user, string? password)
    {
        List<KeyValuePair<string, string>> headers = [.. section.Map("Headers", Header), .. section.Map("HeaderFiles", (name, file) => Header(name, section.ReadFile(file)))];
        if (user is not null)
        {
            headers.Add(new("Authorization", "Basic " + Convert.ToBase64String(Encoding.UTF8.GetBytes($"{user}:{password}"))));
        }
        else if (password is not null)
        {
            section.Report("User", "It is required with a password.");
        }

        foreach (var twice in headers.CountBy(header => header.Key, StringComparer.OrdinalIgnoreCase).Where(header => header.Value > 1))
        {
            section.Report("Headers", $"{twice.Key} is set more than once, counting HeaderFiles and User. Keep one.");
        }

        return [.. headers];
    }

    private static string Header(string name, string value) =>
        !HeaderText.IsName(name) || OurOwnHeaders.Contains(name, StringComparer.OrdinalIgnoreCase) ? throw new FormatException("This is not a header that a source may set.")
        : HeaderText.IsValue(value) ? value
        : throw new FormatException("A header's value is one line of printable ASCII.");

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
        var login = Array.ConvertAll(url.UserInfo.Split(':', 2), Uri.UnescapeDataString);
        return new WebProxy($"{url.Scheme}://{url.Authority}") { Credentials = login is [var user, var password] ? new NetworkCredential(user, password) : null };
    }
}
