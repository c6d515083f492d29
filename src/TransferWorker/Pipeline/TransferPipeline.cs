using TransferWorker.Model;
using TransferWorker.Pipeline.Consuming;
using TransferWorker.Pipeline.Routing;
using TransferWorker.Pipeline.Sharing;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Pipeline.Workers;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline;

/// <summary>Starts the consumers, routes and workers, and stops them in the order that loses nothing.</summary>
internal sealed class TransferPipeline
{
    /// <summary>How long work that was interrupted may take to clean up.</summary>
    public static readonly TimeSpan AbortTimeout = TimeSpan.FromSeconds(6);

    private static readonly TimeSpan FlushTimeout = TimeSpan.FromSeconds(3);
    private static readonly Failure Shutdown = new(FailureKind.Deferred, Stage.Message, Reason.Shutdown, "The worker is stopping.");

    private readonly PipelineContext _context;
    private readonly List<Dispatcher> _dispatchers = [];
    private readonly List<(RunningQueue Queue, IDeliveryHandler Handler)> _queues = [];
    private readonly List<QueueConsumer> _consumers;
    private readonly List<RouteRunner> _routes = [];

    public TransferPipeline(IReadOnlyList<Subscription> subscriptions, PipelineContext context, TransferMetrics metrics)
    {
        _context = context;
        var workers = AddDispatcher(subscriptions.Sum(subscription => Math.Max(subscription.Choices.Count, 1)));
        var sharedQueues = subscriptions.Count(subscription => subscription.Choices.Count > 0);
        var choosers = sharedQueues == 0 ? null : AddDispatcher(sharedQueues);
        foreach (var subscription in subscriptions)
        {
            var share = new MemoryShare(context.Memory, subscriptions.Count);
            var queue = new RunningQueue(subscription, share, metrics.ForRoute(subscription.Route.Name), context);
            if (queue.IsShared)
            {
                var shared = new SharedQueue(subscription, queue, workers, choosers!, metrics, context);
                _routes.AddRange([.. shared.Routes, shared.Chooser]);
                _queues.Add((queue, shared));
            }
            else
            {
                var route = new RouteRunner(subscription, queue, workers, metrics, context);
                _routes.Add(route);
                _queues.Add((queue, route));
            }
        }

        _consumers = _queues.ConvertAll(entry => entry.Queue.Consumer);
        PipelineGauges.Register(metrics.Meter, _routes, context.Options.Workers);
    }

    /// <summary>The most that a shutdown takes beyond its grace period.</summary>
    public static TimeSpan ShutdownOverrun => AbortTimeout + FlushTimeout;

    public IReadOnlyList<RouteRunner> Routes => _routes;

    public bool IsStopping { get; private set; }

    /// <summary>Ends when told to stop, after a crash or, with <c>--until-empty</c>, when every route is done.</summary>
    public async Task RunAsync(CancellationToken stopRequested)
    {
        using var stopping = new CancellationTokenSource();
        using var stopped = new CancellationTokenSource();
        var workers = StartAll(_dispatchers.SelectMany(StartWorkers));
        StartAll(_consumers.Select(consumer => consumer.RunAsync(stopped.Token)));
        StartAll(_routes.SelectMany(route => route.StartWatching(stopping.Token)));
        StartAll(_queues.Select(entry => entry.Queue.Redrive.RunAsync(stopping.Token)));
        var receivers = StartAll(_queues.Select(entry => entry.Queue.Consumer.ReceiveAsync(entry.Handler, stopping.Token)));

        await WaitForStopAsync(Task.WhenAll(receivers), stopRequested);
        IsStopping = true;
        stopping.Cancel();
        await DrainAsync(Task.WhenAll(workers), Task.WhenAll(receivers));
        stopped.Cancel();
        _routes.ForEach(route => route.Batcher?.Dispose());
    }

    private Dispatcher AddDispatcher(int routes)
    {
        _dispatchers.Add(new Dispatcher(_context.Options.Workers, routes));
        return _dispatchers[^1];
    }

    private IEnumerable<Task> StartWorkers(Dispatcher dispatcher) =>
        Enumerable.Range(0, _context.Options.Workers).Select(_ => new Worker().RunAsync(dispatcher));

    private List<Task> StartAll(IEnumerable<Task> loops)
    {
        var started = loops.ToList();
        started.ForEach(_context.Supervisor.Watch);
        return started;
    }

    private async Task WaitForStopAsync(Task receivers, CancellationToken stopRequested)
    {
        var requested = new TaskCompletionSource();
        using var registration = stopRequested.Register(requested.SetResult);
        List<Task> reasons = [requested.Task, _context.Supervisor.WaitForCrashAsync()];
        if (_context.Options.UntilEmpty)
        {
            reasons.Add(receivers);
        }

        await Task.WhenAny(reasons);
    }

    private async Task DrainAsync(Task workers, Task receivers)
    {
        var graceEnds = _context.Now + _context.Options.ShutdownGrace;
        _dispatchers.ForEach(dispatcher => dispatcher.Stop());
        _routes.ForEach(route => route.Close(Shutdown));

        var work = WaitForWorkAsync(workers);
        if (!await FinishesByAsync(work, graceEnds))
        {
            var unfinished = _routes.Sum(route => route.Running + route.OnHold.Value + (route.Batcher?.Rows ?? 0));
            _context.Log.AbortingWork(unfinished);
            _routes.ForEach(route => route.Abort(Shutdown));
        }

        await FinishesByAsync(Task.WhenAll(work, receivers), graceEnds + AbortTimeout);
        _consumers.ForEach(consumer => consumer.StopWaitingForPolls());
        var settled = Task.WhenAll(_consumers.Select(consumer => consumer.WhenAllSettled()));
        if (!await FinishesByAsync(settled, graceEnds + ShutdownOverrun))
        {
            _context.Log.StoppedWithMessagesHeld(_consumers.Sum(consumer => consumer.HeldCount));
        }
    }

    private async Task WaitForWorkAsync(Task workers)
    {
        // A worker that crashed has been reported already.
        await workers.ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing | ConfigureAwaitOptions.ContinueOnCapturedContext);
        await Task.WhenAll(_routes.Select(route => route.FinishAsync()));
    }

    private async Task<bool> FinishesByAsync(Task task, TimeSpan deadline)
    {
        using var finished = new CancellationTokenSource();
        var timeLeft = deadline - _context.Now;
        await Task.WhenAny(task, _context.TryDelayAsync(timeLeft > TimeSpan.Zero ? timeLeft : TimeSpan.Zero, finished.Token));
        finished.Cancel();
        return task.IsCompleted;
    }
}
