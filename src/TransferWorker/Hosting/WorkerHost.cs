using System.Net.Sockets;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using TransferWorker.Configuration;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Hosting;

/// <summary>The hosted service: the pipeline, and the operations port that reports on it.</summary>
internal sealed class WorkerHost : IAsyncDisposable
{
    private readonly TransferMetrics _metrics;
    private readonly PipelineService _service;
    private readonly WebApplication _app;
    private readonly string _urls;

    public WorkerHost(Components components, string urls, bool untilEmpty, Exporters exporters, TerminalLogger log)
    {
        var settings = components.Settings;
        _urls = urls;
        _metrics = new TransferMetrics(components.Pool);
        _metrics.Observe(components.Images);
        Pipeline = new TransferPipeline(components.Routes, new PipelineContext(settings.Workers, settings.ShutdownGrace, _metrics, log) { UntilEmpty = untilEmpty });
        _service = new PipelineService(Pipeline);

        // The empty builder reads no appsettings.json and watches no files.
        var builder = WebApplication.CreateEmptyBuilder(new WebApplicationOptions());
        builder.WebHost.UseKestrelCore().UseUrls(urls).ConfigureKestrel(kestrel =>
        {
            kestrel.AddServerHeader = false;
            kestrel.Limits.MaxConcurrentConnections = 256;
        });
        builder.Logging.AddProvider(log).AddFilter((category, level) => level >= LogLevel.Error && category != "Microsoft.Extensions.Hosting.Internal.Host");
        builder.Services
            .AddSingleton<IHostLifetime, CallerLifetime>()
            .AddHostedService(_ => _service)
            .Configure<HostOptions>(host => host.ShutdownTimeout = settings.ShutdownGrace + TransferPipeline.ShutdownOverrun);
        exporters.AddTo(builder);

        _app = builder.Build();
        _app.UseOpenTelemetryPrometheusScrapingEndpoint();
        _app.Run(AnswerAsync);
    }

    public TransferPipeline Pipeline { get; }

    public Task Running => _service.Running;

    public string Url => _app.Urls.First();

    public async Task StartAsync()
    {
        try
        {
            await _app.StartAsync();
        }
        catch (Exception failure) when (failure is IOException or SocketException or FormatException or InvalidOperationException or ArgumentException)
        {
            throw new UsageException($"The operations port cannot listen on {_urls}. Give a free address, as in --urls http://127.0.0.1:9000. {failure.Message}");
        }
    }

    public async Task StopAsync()
    {
        await _app.StopAsync();
        await Running;
    }

    public async ValueTask DisposeAsync()
    {
        await _app.DisposeAsync();
        _metrics.Dispose();
    }

    private Task AnswerAsync(HttpContext context)
    {
        var problems = context.Request.Path.Value switch
        {
            "/healthz" => Health.LivenessProblems(Pipeline).ToArray(),
            "/readyz" => Health.ReadinessProblems(Pipeline).ToArray(),
            _ => null,
        };
        (context.Response.StatusCode, var text) = problems switch
        {
            null => (StatusCodes.Status404NotFound, "This port serves /metrics, /healthz and /readyz."),
            [] => (StatusCodes.Status200OK, "ok"),
            _ => (StatusCodes.Status503ServiceUnavailable, string.Join('\n', problems)),
        };
        context.Response.ContentType = "text/plain; charset=utf-8";
        return context.Response.WriteAsync(text + "\n");
    }

    /// <summary>Signals are the command line's business, so that every command treats them alike.</summary>
    private sealed class CallerLifetime : IHostLifetime
    {
        public Task WaitForStartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

        public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
    }
}
