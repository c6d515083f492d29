using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Connections;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Hosting;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Gateway;

/// <summary>The gateway's own server. It shares no endpoint with the operations port.</summary>
internal sealed class GatewayHost : IAsyncDisposable
{
    // Kestrel would otherwise read 1 MiB ahead on every connection, outside the memory budget.
    private const int ReadAhead = 64 * 1024;

    private readonly GatewaySettings _settings;
    private readonly GatewayHandler _handler;
    private readonly WebApplication _app;

    public GatewayHost(Components components, IReadOnlyDictionary<string, string> environment, TransferMetrics metrics, TerminalLogger log)
    {
        _settings = components.Settings.Gateway!;
        _handler = new GatewayHandler(components, new GatewayMetrics(metrics), log);
        var builder = SlimHost.Create(_settings.Urls, _settings.MaxConnections, components.Settings.ShutdownGrace, log);
        builder.WebHost.UseKestrelHttpsConfiguration().UseSockets(sockets => sockets.MaxReadBufferSize = ReadAhead).ConfigureKestrel(kestrel =>
        {
            kestrel.Configure(CertificateSettings(environment));

            // HTTP/2 would put many requests on each of the connections that MaxConnections counts.
            kestrel.ConfigureEndpointDefaults(endpoint => endpoint.Protocols = HttpProtocols.Http1);
            kestrel.Limits.MaxRequestBufferSize = ReadAhead;
            kestrel.Limits.MinResponseDataRate = new MinDataRate(_settings.Limits.MinSpeed, TimeSpan.FromSeconds(Math.Max(2, _settings.Limits.Timeout.TotalSeconds)));

            // Routes have their own size limits, and UploadStream does not count the time spent waiting for buffers.
            (kestrel.Limits.MaxRequestBodySize, kestrel.Limits.MinRequestBodyDataRate) = (null, null);
        });
        builder.Services.AddSingleton<IMemoryPoolFactory<byte>, SocketBuffers>();
        _app = builder.Build();
        _app.Run(_handler.HandleAsync);
    }

    public string Urls => string.Join(';', _app.Urls);

    public Task StartAsync() =>
        SlimHost.StartAsync(_app, $"Gateway.Urls: cannot listen on {_settings.Urls}. Give a free address and, for https, Kestrel__Certificates__Default__Path.");

    /// <summary>Kestrel drains for the grace period and then cuts connections. Their uploads still have to be aborted at the store.</summary>
    public async Task StopAsync()
    {
        await _app.StopAsync();
        using var deadline = new CancellationTokenSource(TransferPipeline.AbortAllowance);
        while (_handler.Active > 0 && !deadline.IsCancellationRequested)
        {
            await Task.Delay(TimeSpan.FromMilliseconds(20));
        }
    }

    public ValueTask DisposeAsync() => _app.DisposeAsync();

    private static IConfiguration CertificateSettings(IReadOnlyDictionary<string, string> environment) => new ConfigurationBuilder()
        .AddInMemoryCollection(environment
            .Select(variable => (Path: variable.Key.ToUpperInvariant().Replace("ASPNETCORE_", "", StringComparison.Ordinal).Split("__"), variable.Value))
            .Where(variable => variable.Path is ["KESTREL", "CERTIFICATES", ..])
            .DistinctBy(variable => string.Join(':', variable.Path))
            .Select(variable => KeyValuePair.Create(string.Join(':', variable.Path[1..]), (string?)variable.Value)))
        .Build();
}
