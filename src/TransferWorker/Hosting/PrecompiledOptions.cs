using System.Diagnostics.CodeAnalysis;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.AspNetCore.Server.Kestrel.Transport.Sockets;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Diagnostics.HealthChecks;
using Microsoft.Extensions.Diagnostics.Metrics;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Logging.Console;
using Microsoft.Extensions.Options;

namespace TransferWorker.Hosting;

/// <summary>Names the options types that the host resolves, so that the native compiler builds their services.</summary>
/// <remarks>They are registered as open generics, which the native runtime would otherwise instantiate at every start, slowly.</remarks>
internal static class PrecompiledOptions
{
    public static IServiceCollection AddPrecompiledOptions(this IServiceCollection services) => services
        .AddOptionsOf<HostOptions>()
        .AddOptionsOf<ConsoleLifetimeOptions>()
        .AddOptionsOf<LoggerFilterOptions>()
        .AddOptionsOf<ConsoleLoggerOptions>()
        .AddOptionsOf<MetricsOptions>()
        .AddOptionsOf<KestrelServerOptions>()
        .AddOptionsOf<SocketTransportOptions>()
        .AddOptionsOf<HealthCheckServiceOptions>()
        .AddOptionsOf<HealthCheckPublisherOptions>();

    private static IServiceCollection AddOptionsOf<[DynamicallyAccessedMembers(DynamicallyAccessedMemberTypes.PublicParameterlessConstructor)] T>(
        this IServiceCollection services)
        where T : class => services
        .AddSingleton<IOptions<T>, OptionsManager<T>>()
        .AddSingleton<IOptionsMonitor<T>, OptionsMonitor<T>>()
        .AddSingleton<IOptionsMonitorCache<T>, OptionsCache<T>>()
        .AddTransient<IOptionsFactory<T>, OptionsFactory<T>>();
}
