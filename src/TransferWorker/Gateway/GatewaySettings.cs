using System.Security.Cryptography;
using System.Text;
using Storage.Common;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Gateway;

internal sealed record GatewayClient(string Name, byte[] TokenHash, bool CanWrite, string[] Routes)
{
    public bool Uses(string route) => Routes.Contains(route, StringComparer.OrdinalIgnoreCase);
}

internal sealed record GatewaySettings(string Urls, IReadOnlyList<GatewayClient> Clients)
{
    private const int ShortestToken = 16;

    public required int MaxConnections { get; init; }

    public required TimeSpan BufferWait { get; init; }

    public required TimeSpan MaxPresignLifetime { get; init; }

    public required ReadLimits Limits { get; init; }

    public bool Serves(string route) => Clients.Any(client => client.Uses(route));

    public static byte[] HashOf(string token) => SHA256.HashData(Encoding.UTF8.GetBytes(token));

    public static GatewaySettings? Read(Section root)
    {
        var section = root.Group("Gateway");
        if (!root.Has("Gateway"))
        {
            return null;
        }

        var urls = section.List("Urls");
        var settings = new GatewaySettings(string.Join(';', urls), section.Entries("Clients", client => ReadClient(client, root.Group("Routes"))))
        {
            MaxConnections = section.Integer("MaxConnections", 256, 1, 10_000),
            BufferWait = section.Duration("BufferWait", TimeSpan.FromSeconds(20), 0.1, 3600),
            MaxPresignLifetime = section.Duration("MaxPresignLifetime", TimeSpan.FromHours(1), 1, 7 * 24 * 3600),
            Limits = new() { Timeout = section.Duration("Timeout", TimeSpan.FromSeconds(10), 0.1, 3600), MinSpeed = section.Size("MinSpeed", 16 * 1024, 1, 1L << 30) },
        };
        section.RejectUnknown();
        if (urls.Length == 0 || !settings.Urls.Split(';').All(url => url.ToLowerInvariant().Split("://") is ["http" or "https", { Length: > 0 }]))
        {
            section.Report("Urls", "Give the address to listen on, such as http://127.0.0.1:8081 or https://+:8443.");
        }

        if (!section.Has("Clients"))
        {
            section.Report("Clients", "The gateway serves no one without a token. Add a client, such as portal: { TokenFile: token.txt, Access: write, Routes: [photos] }.");
        }

        foreach (var clients in settings.Clients.GroupBy(client => Convert.ToHexString(client.TokenHash), client => client.Name).Where(clients => clients.Count() > 1))
        {
            section.Report("Clients", $"{string.Join(" and ", clients)} have the same token. Give each its own.");
        }

        return settings;
    }

    private static GatewayClient? ReadClient(Section section, Section routes)
    {
        var (token, names) = (section.Secret("Token"), section.List("Routes"));
        var canWrite = section.Choice("Access", false, ("read", false), ("write", true));
        if (token is not { Length: >= ShortestToken } || !HeaderText.IsValue(token) || token.Contains(' ', StringComparison.Ordinal))
        {
            section.Report("Token", $"It needs {ShortestToken} or more ASCII characters, with no space. 'openssl rand -hex 32' makes one.");
        }

        if (names.Length == 0 || !names.All(routes.Has))
        {
            section.Report("Routes", names.Length == 0 ? "List the routes that this client may use." : $"There is no route '{names.First(name => !routes.Has(name))}'.");
        }

        return token is null ? null : new(section.Name, HashOf(token), canWrite, names);
    }
}
