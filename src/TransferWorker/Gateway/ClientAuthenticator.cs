using System.Security.Cryptography;
using Microsoft.AspNetCore.Http;

namespace TransferWorker.Gateway;

/// <summary>Finds the client that a request's bearer token belongs to.</summary>
internal sealed class ClientAuthenticator(GatewaySettings settings)
{
    private const string Scheme = "Bearer ";

    /// <summary>Null if the token is missing or unknown.</summary>
    public GatewayClient? Authenticate(HttpRequest request)
    {
        var values = request.Headers.Authorization;
        var header = values.Count == 1 ? values[0] : null;
        if (header is null || !header.StartsWith(Scheme, StringComparison.OrdinalIgnoreCase))
        {
            return null;
        }

        // Compares hashes, and all of them, so that the time taken reveals nothing about a token or its length.
        var hash = GatewayClient.HashToken(header[Scheme.Length..].Trim());
        GatewayClient? match = null;
        foreach (var client in settings.Clients)
        {
            if (CryptographicOperations.FixedTimeEquals(hash, client.TokenHash))
            {
                match = client;
            }
        }

        return match;
    }
}
