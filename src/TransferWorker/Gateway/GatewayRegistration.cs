using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Telemetry;

namespace TransferWorker.Gateway;

internal static class GatewayRegistration
{
    public static IServiceCollection AddGateway(
        this IServiceCollection services, GatewaySettings settings, IReadOnlyDictionary<string, string> environment) => services
        .AddSingleton(settings)
        .AddSingleton(ServerCertificates.FromEnvironment(environment))
        .AddSingleton<GatewayMetrics>()
        .AddSingleton<ClientAuthenticator>()
        .AddSingleton<GatewayRoutes>()
        .AddSingleton<FileUploader>()
        .AddSingleton<UploadEndpoints>()
        .AddSingleton<FileEndpoints>()
        .AddSingleton<GatewayHandler>()
        .AddHostedService<GatewayService>();
}
