using Microsoft.Extensions.Diagnostics.HealthChecks;
using TransferWorker.Pipeline;

namespace TransferWorker.Hosting;

internal sealed class LivenessCheck(TransferPipeline pipeline) : IHealthCheck
{
    public Task<HealthCheckResult> CheckHealthAsync(HealthCheckContext context, CancellationToken cancellationToken = default) =>
        HealthResults.From(Health.LivenessProblems(pipeline));
}

internal sealed class ReadinessCheck(TransferPipeline pipeline) : IHealthCheck
{
    public Task<HealthCheckResult> CheckHealthAsync(HealthCheckContext context, CancellationToken cancellationToken = default) =>
        HealthResults.From(Health.ReadinessProblems(pipeline));
}

file static class HealthResults
{
    public static Task<HealthCheckResult> From(IEnumerable<string> problems)
    {
        var lines = string.Join('\n', problems);
        return Task.FromResult(lines.Length == 0 ? HealthCheckResult.Healthy("ok") : HealthCheckResult.Unhealthy(lines));
    }
}
