using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using OpenTelemetry.Metrics;
using OpenTelemetry.Resources;
using OpenTelemetry.Trace;

namespace TransferWorker.Telemetry;

/// <summary>Prometheus always, and OTLP where the standard <c>OTEL_*</c> variables ask for it.</summary>
internal static class Exporters
{
    public static void AddExporters(this WebApplicationBuilder builder, IReadOnlyDictionary<string, string> environment)
    {
        builder.Configuration.AddInMemoryCollection(environment.Where(variable => variable.Key.StartsWith("OTEL_", StringComparison.Ordinal))!);
        var telemetry = builder.Services.AddOpenTelemetry()
            .ConfigureResource(resource => resource
                .AddService("transfer-worker", autoGenerateServiceInstanceId: false)
                .AddEnvironmentVariableDetector())
            .WithMetrics(metrics => metrics
                .AddMeter(TransferMetrics.MeterName, "System.Runtime")
                .AddView("dotnet.exceptions", MetricStreamConfiguration.Drop)
                .AddPrometheusExporter(prometheus => prometheus.ScrapeResponseCacheDurationMilliseconds = 0));

        // Metrics are scraped already, so the general endpoint alone would count them twice.
        if (UsesOtlp("METRICS", environment, byDefault: false))
        {
            telemetry.WithMetrics(metrics => metrics.AddOtlpExporter());
        }

        if (UsesOtlp("TRACES", environment, byDefault: environment.ContainsKey("OTEL_EXPORTER_OTLP_ENDPOINT")))
        {
            telemetry.WithTracing(traces => traces.AddSource(TransferMetrics.MeterName).AddOtlpExporter());
        }
    }

    private static bool UsesOtlp(string signal, IReadOnlyDictionary<string, string> environment, bool byDefault)
    {
        if (environment.TryGetValue($"OTEL_{signal}_EXPORTER", out var exporters))
        {
            return exporters.Contains("otlp", StringComparison.OrdinalIgnoreCase);
        }

        return byDefault || environment.ContainsKey($"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT");
    }
}
