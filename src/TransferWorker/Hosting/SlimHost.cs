using System.Net.Sockets;
using System.Security.Cryptography;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using TransferWorker.Configuration;
using TransferWorker.Telemetry;

namespace TransferWorker.Hosting;

/// <summary>Kestrel and little else. The empty builder reads no appsettings.json and watches no files.</summary>
internal static class SlimHost
{
    public static WebApplicationBuilder Create(string urls, int maxConnections, TimeSpan shutdownTimeout, TerminalLogger log)
    {
        var builder = WebApplication.CreateEmptyBuilder(new WebApplicationOptions());
        builder.WebHost.UseKestrelCore().UseUrls(urls).ConfigureKestrel(kestrel =>
        {
            kestrel.AddServerHeader = false;
            kestrel.Limits.MaxConcurrentConnections = maxConnections;
        });
        builder.Logging.AddProvider(log).AddFilter((category, level) => level >= LogLevel.Error && category != "Microsoft.Extensions.Hosting.Internal.Host");
        builder.Services.AddSingleton<IHostLifetime, CallerLifetime>().Configure<HostOptions>(host => host.ShutdownTimeout = shutdownTimeout);
        return builder;
    }

    public static async Task StartAsync(WebApplication app, string ifItCannot)
    {
        try
        {
            await app.StartAsync();
        }
        catch (Exception failure) when (failure is IOException or SocketException or FormatException or InvalidOperationException or ArgumentException or CryptographicException)
        {
            throw new UsageException($"{ifItCannot} {failure.Message}");
        }
    }

    /// <summary>Signals are the command line's business, so that every command treats them alike.</summary>
    private sealed class CallerLifetime : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
