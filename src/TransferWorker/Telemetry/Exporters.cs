using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using OpenTelemetry.Metrics;
using OpenTelemetry.Resources;
using OpenTelemetry.Trace;

namespace TransferWorker.Telemetry;

/// <summary>Prometheus always, and OTLP where the standard <c>OTEL_*</c> variables ask for it.</summary>
internal sealed class Exporters(IReadOnlyDictionary<string, string> environment)
{
    private bool SendsTraces => Asks("TRACES") ?? environment.ContainsKey("OTEL_EXPORTER_OTLP_ENDPOINT");

    // They are scraped already, so an endpoint alone would count them twice.
    private bool SendsMetrics => Asks("METRICS") ?? false;

    public void AddTo(WebApplicationBuilder builder)
    {
        builder.Configuration.AddInMemoryCollection(environment.Where(variable => variable.Key.StartsWith("OTEL_", StringComparison.Ordinal))!);
        var telemetry = builder.Services.AddOpenTelemetry()
            .ConfigureResource(resource => resource.AddService("transfer-worker", autoGenerateServiceInstanceId: false).AddEnvironmentVariableDetector())
            .WithMetrics(metrics => metrics
                .AddMeter(TransferMetrics.MeterName, "System.Runtime")
                .AddView("dotnet.exceptions", MetricStreamConfiguration.Drop)
                .AddPrometheusExporter(prometheus => prometheus.ScrapeResponseCacheDurationMilliseconds = 0));
        if (SendsMetrics)
        {
            telemetry.WithMetrics(metrics => metrics.AddOtlpExporter());
        }

        if (SendsTraces)
        {
            telemetry.WithTracing(traces => traces.AddSource(TransferMetrics.MeterName).AddOtlpExporter());
        }
    }

    private bool? Asks(string signal) =>
        environment.TryGetValue($"OTEL_{signal}_EXPORTER", out var exporters) ? exporters.Contains("otlp", StringComparison.OrdinalIgnoreCase)
        : environment.ContainsKey($"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT") ? true
        : null;
}
