using Microsoft.Extensions.Hosting;

namespace TransferWorker.Platform;

/// <summary>A background service that stops before the host closes its port, so that probes and scrapes are answered while it drains.</summary>
internal abstract class DrainingService : BackgroundService, IHostedLifecycleService
{
    public Task StartingAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StartedAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public virtual Task StoppingAsync(CancellationToken cancellationToken) => StopAsync(cancellationToken);

    public Task StoppedAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    protected static async Task WaitForAsync(CancellationToken signal) =>
        await Task.Delay(Timeout.Infinite, signal).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ForceYielding);
}
