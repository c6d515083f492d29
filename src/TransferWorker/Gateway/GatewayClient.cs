using System.Security.Cryptography;
using System.Text;
using Storage.Common;
using TransferWorker.Configuration;

namespace TransferWorker.Gateway;

/// <summary>An entry under <c>Gateway.Clients</c>: a token, and what it allows.</summary>
internal sealed record GatewayClient(string Name, byte[] TokenHash, bool CanWrite, string[] Routes)
{
    private const int MinTokenLength = 16;

    public bool CanUse(string route) => Routes.Contains(route, StringComparer.OrdinalIgnoreCase);

    public static byte[] HashToken(string token) => SHA256.HashData(Encoding.UTF8.GetBytes(token));

    public static GatewayClient? Read(Section section, Section routes)
    {
        var token = section.Secret("Token");
        var routeNames = section.List("Routes");
        var canWrite = section.Choice("Access", false, ("read", false), ("write", true));
        if (token is null || !IsValidToken(token))
        {
            section.Report(
                "Token", $"It needs {MinTokenLength} or more ASCII characters, with no space. 'openssl rand -hex 32' makes one.");
        }

        if (routeNames.Length == 0)
        {
            section.Report("Routes", "List the routes that this client may use.");
        }
        else if (Array.Find(routeNames, name => !routes.Has(name)) is { } unknown)
        {
            section.Report("Routes", $"There is no route '{unknown}'.");
        }

        return token is null ? null : new GatewayClient(section.Name, HashToken(token), canWrite, routeNames);
    }

    private static bool IsValidToken(string token) =>
        token.Length >= MinTokenLength && HeaderText.IsValue(token) && !token.Contains(' ', StringComparison.Ordinal);
}
