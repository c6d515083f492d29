using System.Diagnostics.Metrics;
using TransferWorker.Model;
using TransferWorker.Pipeline.Routing;
using TransferWorker.Pipeline.Waiting;

namespace TransferWorker.Pipeline;

/// <summary>The instruments that are read from the routes at scrape time, so that every series starts at zero.</summary>
internal static class PipelineGauges
{
    public static void Register(Meter meter, IReadOnlyList<RouteRunner> routes, int workers)
    {
        meter.CreateObservableCounter(
            "transfer.messages",
            () => routes.SelectMany(route => route.Metrics.MeasureOutcomes()),
            "{message}",
            "Messages, by what became of them.");
        meter.CreateObservableCounter("transfer.bytes", PerRoute(route => route.Metrics.Bytes), "By", "Bytes stored.");
        meter.CreateObservableCounter(
            "transfer.objects",
            PerRoute(route => route.Metrics.Objects),
            "{object}",
            "Objects stored or found there, renditions and the files of folders included.");
        meter.CreateObservableGauge(
            "transfer.channel.depth", PerRoute(route => route.WaitingForWorker), "{message}", "Messages received that wait for a worker.");
        meter.CreateObservableGauge(
            "transfer.messages.waiting",
            () => routes.SelectMany(MeasureWaiting),
            "{message}",
            "Messages held without a worker, for another try or a turn at a host.");
        meter.CreateObservableCounter(
            "transfer.long_waits",
            () => routes.SelectMany(route => route.Metrics.MeasureLongWaits()),
            "{wait}",
            "Waits of over 30 seconds, by what they were for.");
        meter.CreateObservableGauge(
            "transfer.workers.busy", PerRoute(route => route.Running), "{worker}", "Workers that are running a message.");
        meter.CreateObservableGauge("transfer.workers.limit", () => workers, "{worker}", "The Workers setting.");
        meter.CreateObservableGauge(
            "transfer.route.paused",
            PerRoute(route => route.Breaker.IsPaused || route.EventTrouble is not null ? 1 : 0),
            unit: null,
            "1 while the destination takes no writes, or the queue of Notify no events.");
        meter.CreateObservableGauge(
            "transfer.poller.stalled",
            PerRoute(route => route.Consumer.Polls.IsHealthy ? 0 : 1),
            unit: null,
            "1 while polls of the queue fail or hang.");
        RegisterBatches(meter, [.. routes.Where(route => route.Batcher is not null)]);

        Func<IEnumerable<Measurement<long>>> PerRoute(Func<RouteRunner, long> read) =>
            () => routes.Select(route => new Measurement<long>(read(route), route.Metrics.Tag));
    }

    private static void RegisterBatches(Meter meter, RouteRunner[] routes)
    {
        if (routes.Length == 0)
        {
            return;
        }

        meter.CreateObservableCounter(
            "transfer.batches", () => routes.SelectMany(route => route.Metrics.MeasureBatches()), "{batch}", "Batches written, by why.");
        meter.CreateObservableGauge(
            "transfer.batches.open",
            () => routes.Select(route => new Measurement<long>(route.Batcher!.OpenCount, route.Metrics.Tag)),
            "{batch}",
            "Batches that are still filling.");
        meter.CreateObservableGauge(
            "transfer.batch.held_messages",
            () => routes.Select(route => new Measurement<long>(route.Batcher!.Rows, route.Metrics.Tag)),
            "{message}",
            "Messages in batches that are open, or are being written.");
    }

    private static IEnumerable<Measurement<long>> MeasureWaiting(RouteRunner route) => Enum.GetValues<WaitCause>()
        .Select(cause => new Measurement<long>(route.WaitingRoom[cause], route.Metrics.Tag, new("cause", Failure.LabelOf(cause))));
}
