using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Model;

namespace TransferWorker.Stores.S3;

/// <summary>What every S3 client has, unless its entry under <c>Stores</c> says otherwise.</summary>
internal sealed record S3Defaults(string Region, Uri? Endpoint, long PartSize, int MaxConnections)
{
    public bool UseFips { get; init; }

    public bool UseDualStack { get; init; }
}

internal static class S3Registration
{
    public static IServiceCollection AddS3Clients(
        this IServiceCollection services, S3Defaults defaults, IReadOnlyList<S3StoreSettings> stores) =>
        services
            .AddSingleton(defaults)
            .AddSingleton(stores)
            .AddSingleton<S3Clients>()
            .AddSingleton<IS3Clients>(provider => provider.GetRequiredService<S3Clients>());
}
