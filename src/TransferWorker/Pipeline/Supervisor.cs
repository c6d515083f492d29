using Microsoft.Extensions.Logging;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Watches the tasks that nobody awaits. One that throws is a bug: it is logged, and the worker stops in good order.</summary>
internal sealed class Supervisor(ILogger<Supervisor> log)
{
    private readonly TaskCompletionSource _crash = new(TaskCreationOptions.RunContinuationsAsynchronously);

    public bool HasCrashed => _crash.Task.IsCompleted;

    public async Task WaitForCrashAsync() => await _crash.Task;

    public void Watch(Task task)
    {
        if (task.IsCompleted)
        {
            Observe(task);
            return;
        }

        task.ContinueWith(
            static (ended, supervisor) => ((Supervisor)supervisor!).Observe(ended),
            this,
            CancellationToken.None,
            TaskContinuationOptions.NotOnRanToCompletion | TaskContinuationOptions.ExecuteSynchronously,
            TaskScheduler.Default);
    }

    private void Observe(Task ended)
    {
        if (ended.IsCompletedSuccessfully)
        {
            return;
        }

        log.Crashed(ended.Exception?.InnerException ?? new TaskCanceledException(ended));
        _crash.TrySetResult();
    }
}
