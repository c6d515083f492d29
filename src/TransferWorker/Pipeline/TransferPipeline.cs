using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Starts the routes and the workers, and stops them in the order that loses nothing.</summary>
internal sealed class TransferPipeline
{
    public static readonly TimeSpan AbortAllowance = TimeSpan.FromSeconds(6);

    private static readonly TimeSpan FlushAllowance = TimeSpan.FromSeconds(3);
    private static readonly Failure Shutdown = new(FailureKind.Deferred, Stage.Message, Reason.Shutdown, "The worker is stopping.");

    private readonly PipelineContext _context;
    private readonly Dispatcher _dispatcher;

    public TransferPipeline(IReadOnlyList<Route> routes, PipelineContext context)
    {
        _context = context;
        _dispatcher = new Dispatcher(context.Workers, routes.Count);
        Routes = [.. routes.Select(route => new RouteRunner(route, _dispatcher, context))];
        context.Metrics.Observe(Routes, context.Workers);
    }

    /// <summary>The most that a shutdown takes beyond its grace period.</summary>
    public static TimeSpan ShutdownOverrun => AbortAllowance + FlushAllowance;

    public IReadOnlyList<RouteRunner> Routes { get; }

    public bool IsStopping { get; private set; }

    public async Task RunAsync(CancellationToken stopRequested)
    {
        using var stopping = CancellationTokenSource.CreateLinkedTokenSource(stopRequested);
        using var ended = new CancellationTokenSource();
        var stopped = new TaskCompletionSource();
        using var onStop = stopping.Token.Register(stopped.SetResult);

        var workers = Task.WhenAll(Enumerable.Range(0, _context.Workers).Select(_ => Supervise(Worker.RunAsync(_dispatcher, _context), stopping)));
        var helpers = Task.WhenAll(Routes
            .SelectMany(route => (Task[])[route.Acknowledger.RunAsync(), route.Heartbeat.RunAsync(ended.Token), route.Breaker.RunAsync(stopping.Token)])
            .Select(loop => Supervise(loop, stopping)));
        var receivers = Task.WhenAll(Routes.Select(route => Supervise(route.Receiver.RunAsync(stopping.Token), stopping)));
        await Task.WhenAny(stopped.Task, Routes.Count > 0 || _context.UntilEmpty ? receivers : stopped.Task);

        IsStopping = true;
        stopping.Cancel();
        await DrainAsync(workers, receivers);
        ended.Cancel();
        foreach (var route in Routes)
        {
            route.Acknowledger.End();
        }

        foreach (var loops in (Task[])[workers, receivers, helpers])
        {
            await (loops.IsFaulted ? loops : Task.CompletedTask);
        }
    }

    /// <summary>A loop that fails is a bug. The pipeline then stops in good order and throws, rather than run on without it.</summary>
    private static async Task Supervise(Task loop, CancellationTokenSource stopping)
    {
        try
        {
            await loop;
        }
        catch
        {
            stopping.Cancel();
            throw;
        }
    }

    private async Task DrainAsync(Task workers, Task receivers)
    {
        var graceEnds = _context.Now + _context.ShutdownGrace;
        foreach (var unstarted in _dispatcher.Stop())
        {
            unstarted.Route.Acknowledger.Return(unstarted, TimeSpan.Zero);
        }

        if (!await FinishesBy(workers, graceEnds))
        {
            var running = Routes.Sum(route => route.Running);
            _context.Log.AbortingWork(running);
            foreach (var delivery in Routes.SelectMany(route => route.Held.Snapshot()))
            {
                delivery.Interrupt(Shutdown);
            }
        }

        await FinishesBy(Task.WhenAll(workers, receivers), graceEnds + AbortAllowance);
        if (!await FinishesBy(Task.WhenAll(Routes.Select(route => route.Held.WhenEmpty())), graceEnds + ShutdownOverrun))
        {
            _context.Log.StoppedWithMessagesHeld(Routes.Sum(route => route.Held.Count));
        }
    }

    private async Task<bool> FinishesBy(Task task, TimeSpan time)
    {
        using var finished = new CancellationTokenSource();
        await Task.WhenAny(task, _context.SleepAsync(TimeSpan.FromTicks(Math.Max(0, (time - _context.Now).Ticks)), finished.Token));
        finished.Cancel();
        return task.IsCompleted;
    }
}
