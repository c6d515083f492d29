using System.Security.Cryptography.X509Certificates;

namespace Storage.Common;

internal static class HttpHandlers
{
    /// <summary>Keeps a URL as it was written, as a signature depends on every byte.</summary>
    public static readonly UriCreationOptions Verbatim = new() { DangerousDisablePathAndQueryCanonicalization = true };

    /// <summary>A handler that moves bytes as they are: no redirects, cookies, decoding or trace headers.</summary>
    public static SocketsHttpHandler Create(int maxConnections, TimeSpan connectTimeout, X509Certificate2Collection? trustedRoots)
    {
        var handler = new SocketsHttpHandler
        {
            AllowAutoRedirect = false,
            UseCookies = false,
            ActivityHeadersPropagator = null,
            MaxConnectionsPerServer = maxConnections,
            ConnectTimeout = connectTimeout,

            // S3 is reported to close idle connections after 5 seconds or more, and its addresses change.
            PooledConnectionIdleTimeout = TimeSpan.FromSeconds(4),
            PooledConnectionLifetime = TimeSpan.FromMinutes(5),
        };
        if (trustedRoots is not null)
        {
            var policy = new X509ChainPolicy
            {
                TrustMode = X509ChainTrustMode.CustomRootTrust,
                RevocationMode = X509RevocationMode.NoCheck,
            };
            policy.CustomTrustStore.AddRange(trustedRoots);
            handler.SslOptions.CertificateChainPolicy = policy;
        }

        return handler;
    }
}
