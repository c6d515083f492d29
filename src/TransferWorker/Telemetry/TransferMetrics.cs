using System.Diagnostics.Metrics;
using Storage.Core.Buffers;
using TransferWorker.Images;
using TransferWorker.Pipeline;
using TransferWorker.Platform;

namespace TransferWorker.Telemetry;

/// <summary>The worker's instruments. Counts are read from the routes at scrape time, so every series starts at zero.</summary>
internal sealed class TransferMetrics : IDisposable
{
    public const string MeterName = "TransferWorker";

    private readonly Meter _meter = new(MeterName);

    public TransferMetrics(BlockPool pool)
    {
        Failures = _meter.CreateCounter<long>("transfer.failures", "{failure}", "Failures, by where and why.");
        Rows = _meter.CreateCounter<long>("transfer.rows", "{row}", "Rows of logs, by what became of them.");
        Duration = CreateHistogram("transfer.duration", "The time a worker spent on a message that it completed.", [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800]);
        Age = CreateHistogram("transfer.message.age", "The time from a message's sending to its completion.", [0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 21600, 86400]);
        _meter.CreateObservableGauge("transfer.buffer.in_use", () => pool.BytesInUse, "By", "Payload buffers that are rented or reserved.");
        _meter.CreateObservableGauge("transfer.buffer.budget", () => pool.Budget, "By", "The MemoryBudget setting.");
        _meter.CreateObservableGauge("transfer.memory.limit", () => MemoryLimit.Bytes, "By", "The container's memory limit, or else the machine's memory.");
        _meter.CreateObservableCounter("transfer.buffer.waits", () => pool.WaitCount, "{wait}", "Times a transfer had to wait for buffers.");
    }

    public Meter Meter => _meter;

    public Counter<long> Failures { get; }

    public Counter<long> Rows { get; }

    public Histogram<double> Duration { get; }

    public Histogram<double> Age { get; }

    public void Observe(IReadOnlyList<RouteRunner> routes, int workers)
    {
        _meter.CreateObservableCounter("transfer.messages", () => routes.SelectMany(route => route.Metrics.MeasureOutcomes()), "{message}", "Messages, by what became of them.");
        _meter.CreateObservableCounter("transfer.bytes", PerRoute(route => route.Metrics.Bytes), "By", "Bytes stored.");
        _meter.CreateObservableCounter("transfer.objects", PerRoute(route => route.Metrics.Objects), "{object}", "Objects stored or found there, renditions and the files of folders included.");
        _meter.CreateObservableGauge("transfer.channel.depth", PerRoute(route => route.Waiting), "{message}", "Messages received that wait for a worker.");
        _meter.CreateObservableGauge("transfer.workers.busy", PerRoute(route => route.Running), "{worker}", "Workers that are running a message.");
        _meter.CreateObservableGauge("transfer.workers.limit", () => workers, "{worker}", "The Workers setting.");
        _meter.CreateObservableGauge("transfer.route.paused", PerRoute(route => route.Breaker.State == BreakerState.Paused ? 1 : 0), null, "1 while the destination takes no writes.");
        _meter.CreateObservableGauge("transfer.poller.stalled", PerRoute(route => route.Receiver.IsHealthy ? 0 : 1), null, "1 while polls of the queue fail or hang.");

        Func<IEnumerable<Measurement<long>>> PerRoute(Func<RouteRunner, long> read) => () => routes.Select(route => new Measurement<long>(read(route), route.Metrics.Tag));
    }

    public void Observe(ImageRenderer images)
    {
        _meter.CreateObservableGauge("transfer.image_memory.in_use", () => images.BytesInUse, "By", "Memory set aside for the images being rendered.");
        _meter.CreateObservableGauge("transfer.image_memory.budget", () => images.Budget, "By", "The ImageMemory setting.");
    }

    public void Dispose() => _meter.Dispose();

    public Histogram<double> CreateHistogram(string name, string description, double[] seconds) =>
        _meter.CreateHistogram(name, "s", description, advice: new InstrumentAdvice<double> { HistogramBucketBoundaries = seconds });
}
