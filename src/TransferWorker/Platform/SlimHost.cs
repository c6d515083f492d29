using System.Net.Sockets;
using System.Security.Cryptography;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using TransferWorker.Configuration;

namespace TransferWorker.Platform;

/// <summary>The Generic Host with Kestrel, and little else. The empty builder reads no appsettings.json and watches no files.</summary>
internal static class SlimHost
{
    public static WebApplicationBuilder CreateBuilder(string urls, int maxConnections, TimeSpan shutdownTimeout)
    {
        var builder = WebApplication.CreateEmptyBuilder(new WebApplicationOptions());
        builder.WebHost.UseKestrelCore().UseUrls(urls).ConfigureKestrel(kestrel =>
        {
            kestrel.AddServerHeader = false;
            kestrel.Limits.MaxConcurrentConnections = maxConnections;
        });
        builder.Services.Configure<HostOptions>(host => host.ShutdownTimeout = shutdownTimeout);
        return builder;
    }

    /// <exception cref="UsageException">It cannot listen. The message starts with <paramref name="remedy"/>.</exception>
    public static async Task StartAsync(IHost host, string remedy)
    {
        // A service that cannot be created is a bug, and must not be taken for a port that is in use.
        host.Services.GetServices<IHostedService>();
        try
        {
            await host.StartAsync();
        }
        catch (Exception failure) when (failure
            is IOException or SocketException or FormatException or InvalidOperationException or ArgumentException or CryptographicException)
        {
            throw new UsageException($"{remedy} {failure.Message}");
        }
    }
}
