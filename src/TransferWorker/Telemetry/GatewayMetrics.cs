using System.Diagnostics.Metrics;

namespace TransferWorker.Telemetry;

/// <summary>
/// The gateway's instruments. A request that names none of its client's routes has no <c>route</c>, so labels stay bounded.
/// </summary>
internal sealed class GatewayMetrics(TransferMetrics metrics)
{
    private readonly Counter<long> _requests = metrics.Meter.CreateCounter<long>(
        "transfer.gateway.requests", "{request}", "Requests that the gateway has finished.");

    private readonly Counter<long> _bytes = metrics.Meter.CreateCounter<long>(
        "transfer.gateway.bytes", "By", "Bytes of files received and sent, counted as they move.");

    private readonly Histogram<double> _duration = metrics.CreateHistogram(
        "transfer.gateway.duration",
        "The time from a request's headers to its reply's end.",
        [0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600]);

    public void ObserveActive(Func<int> count) =>
        metrics.Meter.CreateObservableGauge("transfer.gateway.active_requests", count, "{request}", "Requests under way.");

    public void CountRequest(string route, string operation, int status, TimeSpan duration)
    {
        _requests.Add(1, new("route", route), new("operation", operation), new("status", status));
        _duration.Record(duration.TotalSeconds, new("route", route), new("operation", operation));
    }

    public void CountBytes(string route, string direction, long bytes) =>
        _bytes.Add(bytes, new("route", route), new("direction", direction));
}
