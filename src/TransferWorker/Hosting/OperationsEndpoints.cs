using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Diagnostics.HealthChecks;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.DependencyInjection;

namespace TransferWorker.Hosting;

/// <summary>What the operations port serves.</summary>
internal static class OperationsEndpoints
{
    private const string Liveness = "/healthz";
    private const string Readiness = "/readyz";

    public static IServiceCollection AddProbes(this IServiceCollection services)
    {
        services.AddHealthChecks().AddCheck<LivenessCheck>(Liveness).AddCheck<ReadinessCheck>(Readiness);
        return services.AddSingleton<LivenessCheck>().AddSingleton<ReadinessCheck>();
    }

    public static void UseOperationsEndpoints(this IApplicationBuilder app)
    {
        app.UseOpenTelemetryPrometheusScrapingEndpoint();
        UseProbe(app, Liveness);
        UseProbe(app, Readiness);
        app.Run(http =>
        {
            http.Response.StatusCode = StatusCodes.Status404NotFound;
            return WriteTextAsync(http, $"This port serves /metrics, {Liveness} and {Readiness}.");
        });
    }

    private static void UseProbe(IApplicationBuilder app, string path) => app.UseHealthChecks(path, new HealthCheckOptions
    {
        Predicate = check => check.Name == path,
        ResponseWriter = (http, report) => WriteTextAsync(http, report.Entries[path].Description),
    });

    private static Task WriteTextAsync(HttpContext http, string? text)
    {
        http.Response.ContentType = "text/plain; charset=utf-8";
        return http.Response.WriteAsync(text + "\n");
    }
}
