using Microsoft.Extensions.Hosting;
using TransferWorker.Images;
using TransferWorker.Telemetry;

namespace TransferWorker.Hosting;

/// <summary>Publishes the instruments that watch the process's bounded resources.</summary>
internal sealed class ResourceGauges(TransferMetrics metrics, MemoryUse memory, ImageRenderer images, Terminal terminal) : IHostedService
{
    public Task StartAsync(CancellationToken cancellationToken)
    {
        var meter = metrics.Meter;
        meter.CreateObservableGauge("transfer.buffer.in_use", () => memory.BytesInUse, "By", "Buffers that are rented or reserved.");
        meter.CreateObservableGauge("transfer.buffer.budget", () => memory.Budget, "By", "The MemoryBudget setting.");
        meter.CreateObservableCounter("transfer.buffer.waits", () => memory.WaitCount, "{wait}", "Times work had to wait for buffers.");
        meter.CreateObservableGauge(
            "transfer.memory.limit", () => MemoryLimit.Bytes, "By", "The container's memory limit, or else the machine's memory.");
        meter.CreateObservableGauge(
            "transfer.image_memory.in_use", () => images.BytesInUse, "By", "Memory set aside for the images being rendered.");
        meter.CreateObservableGauge("transfer.image_memory.budget", () => images.Budget, "By", "The ImageMemory setting.");
        meter.CreateObservableCounter(
            "transfer.log.dropped", () => terminal.LogBacklog.DroppedLines, "{line}", "Log lines that standard output did not take in time.");
        return Task.CompletedTask;
    }

    public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;
}
