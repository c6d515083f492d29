using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Gateway;
using TransferWorker.Pipeline;
using TransferWorker.Telemetry;

namespace TransferWorker.Hosting;

/// <summary>The hosted service: the pipeline, and the operations port that reports on it.</summary>
internal sealed class WorkerHost : IAsyncDisposable
{
    private readonly TransferMetrics _metrics;
    private readonly PipelineService _service;
    private readonly WebApplication _app;
    private readonly GatewayHost? _gateway;
    private readonly string _urls;

    public WorkerHost(Components components, string urls, bool untilEmpty, IReadOnlyDictionary<string, string> environment, TerminalLogger log)
    {
        var settings = components.Settings;
        _urls = urls;
        _metrics = new TransferMetrics(components.Pool);
        _metrics.Observe(components.Images);
        Pipeline = new TransferPipeline(components.Routes, new PipelineContext(settings.Workers, settings.ShutdownGrace, _metrics, log) { UntilEmpty = untilEmpty });
        _service = new PipelineService(Pipeline);
        _gateway = settings.Gateway is null || untilEmpty ? null : new GatewayHost(components, environment, _metrics, log);

        var builder = SlimHost.Create(urls, maxConnections: 256, settings.ShutdownGrace + TransferPipeline.ShutdownOverrun, log);
        builder.Services.AddHostedService(_ => _service);
        new Exporters(environment).AddTo(builder);

        _app = builder.Build();
        _app.UseOpenTelemetryPrometheusScrapingEndpoint();
        _app.Run(AnswerAsync);
    }

    public TransferPipeline Pipeline { get; }

    public Task Running => _service.Running;

    public string Url => _app.Urls.First();

    public string? GatewayUrls => _gateway?.Urls;

    public async Task StartAsync()
    {
        await (_gateway?.StartAsync() ?? Task.CompletedTask);
        await SlimHost.StartAsync(_app, $"The operations port cannot listen on {_urls}. Give a free address, as in --urls http://127.0.0.1:9000.");
    }

    public async Task StopAsync()
    {
        // The operations port stays open while both drain.
        await Task.WhenAll(_service.StoppingAsync(default), _gateway?.StopAsync() ?? Task.CompletedTask);
        await _app.StopAsync();
        await Running;
    }

    public async ValueTask DisposeAsync()
    {
        await (_gateway?.DisposeAsync() ?? ValueTask.CompletedTask);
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
}
