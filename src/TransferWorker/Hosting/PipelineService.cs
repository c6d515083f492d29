using Microsoft.Extensions.Hosting;
using TransferWorker.Pipeline;

namespace TransferWorker.Hosting;

/// <summary>Runs the pipeline inside the host: from the moment the port is bound, until it has drained and before the port closes.</summary>
internal sealed class PipelineService(TransferPipeline pipeline) : IHostedLifecycleService, IDisposable
{
    private readonly CancellationTokenSource _stop = new();

    /// <summary>Also ends by itself: with <c>--until-empty</c>, or on a bug.</summary>
    public Task Running { get; private set; } = Task.CompletedTask;

    public Task StartedAsync(CancellationToken cancellationToken)
    {
        Running = Task.Run(() => pipeline.RunAsync(_stop.Token), CancellationToken.None);
        return Task.CompletedTask;
    }

    public async Task StoppingAsync(CancellationToken cancellationToken)
    {
        await _stop.CancelAsync();
        await Running.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);
    }

    public Task StartingAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StartAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StopAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public Task StoppedAsync(CancellationToken cancellationToken) => Task.CompletedTask;

    public void Dispose() => _stop.Dispose();
}
