using Microsoft.Extensions.Configuration;

namespace TransferWorker.Gateway;

/// <summary>Kestrel's own <c>Kestrel__Certificates__*</c> variables, and none of its others.</summary>
internal sealed record ServerCertificates(IConfiguration Configuration)
{
    public static ServerCertificates FromEnvironment(IReadOnlyDictionary<string, string> environment)
    {
        Dictionary<string, string?> values = [];
        foreach (var (name, value) in environment)
        {
            var path = name.ToUpperInvariant().Replace("ASPNETCORE_", "", StringComparison.Ordinal).Split("__");
            if (path is ["KESTREL", "CERTIFICATES", ..])
            {
                values.TryAdd(string.Join(':', path[1..]), value);
            }
        }

        return new ServerCertificates(new ConfigurationBuilder().AddInMemoryCollection(values).Build());
    }
}
