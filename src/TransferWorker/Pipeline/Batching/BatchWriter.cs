using System.Diagnostics.CodeAnalysis;
using Storage.Core.Buffers;
using TransferWorker.Model;
using TransferWorker.Pipeline.Destinations;
using TransferWorker.Pipeline.Waiting;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Writes closed batches, and tries each again, whole, by the rules that a single message has.</summary>
[SuppressMessage("Design", "CA1001", Justification = "The sources have no timer, and a write that outlasts a shutdown still holds them.")]
internal sealed class BatchWriter(
    Subscription subscription,
    DestinationHealth destination,
    Patience patience,
    RowExit exit,
    RouteMetrics metrics,
    PipelineContext context)
{
    private static readonly TimeSpan OverflowDelay = TimeSpan.FromMinutes(2);

    private readonly IBatchSink _sink = (IBatchSink)subscription.Route.Sink;
    private readonly DeliveryPolicy _policy = subscription.Policy;
    private readonly BufferOwner _owner = subscription.Route.Buffers is { } share ? new(share, party: subscription) : default;
    private readonly Lock _lock = new();
    private readonly Queue<Batch> _ready = new();
    private readonly PendingCount _unfinished = new();
    private readonly CancellationTokenSource _stopping = new();
    private readonly CancellationTokenSource _aborted = new();
    private int _rowsWaitingForRetry;
    private long _costWaitingForRetry;

    public int Running { get; private set; }

    public int RowsWaitingForRetry => _rowsWaitingForRetry;

    private bool MustHandBack => _aborted.IsCancellationRequested || (_stopping.IsCancellationRequested && destination.Breaker.IsPaused);

    public void Add(Batch batch)
    {
        _unfinished.Increment();
        Enqueue(batch);
    }

    /// <summary>Starts the writes that the destination now allows.</summary>
    public void Refresh()
    {
        lock (_lock)
        {
            var limit = Math.Min(context.Options.Workers, MustHandBack ? int.MaxValue : destination.Limit);
            while (Running < limit && _ready.TryDequeue(out var batch))
            {
                Running++;
                context.Supervisor.Watch(RunAsync(batch));
            }
        }
    }

    /// <summary>Gives each batch one more try, and ends when all have been written or handed back.</summary>
    public Task FinishAsync()
    {
        _stopping.Cancel();
        Refresh();
        return _unfinished.WaitForZeroAsync();
    }

    /// <summary>Hands back whatever has not been written.</summary>
    public void Abort()
    {
        _aborted.Cancel();
        _stopping.Cancel();
        Refresh();
    }

    public void OnSettled() => exit.OnSettled();

    private void Enqueue(Batch batch)
    {
        lock (_lock)
        {
            _ready.Enqueue(batch);
        }

        Refresh();
    }

    private async Task RunAsync(Batch batch)
    {
        // The caller holds locks, and compressing takes long.
        await Task.Yield();
        var retryIn = await TryWriteAsync(batch);
        lock (_lock)
        {
            Running--;
        }

        Refresh();
        if (retryIn is not { } delay)
        {
            _unfinished.Decrement();
            return;
        }

        CountWaiting(batch, sign: 1);
        await context.TryDelayAsync(delay, _stopping.Token);
        CountWaiting(batch, sign: -1);
        Enqueue(batch);
    }

    private void CountWaiting(Batch batch, int sign)
    {
        Interlocked.Add(ref _rowsWaitingForRetry, sign * batch.Count);
        Interlocked.Add(ref _costWaitingForRetry, sign * batch.Cost);
    }

    /// <summary>Returns when to try again, or null once the batch's messages are on their way out.</summary>
    private async Task<TimeSpan?> TryWriteAsync(Batch batch)
    {
        if (MustHandBack)
        {
            await exit.HandBackAsync(batch);
            return null;
        }

        var startedAt = context.Now;
        WrittenObject written;
        try
        {
            written = await _sink.WriteBatchAsync(batch.Partition, batch.ReadRows(), batch.Size, _owner, _aborted.Token);
        }
        catch (Exception exception)
        {
            return _aborted.IsCancellationRequested ? TimeSpan.Zero : await FailAsync(batch, Failure.From(exception, Stage.Store), startedAt);
        }

        destination.RecordWritten(written.Result.Outcome);
        metrics.CountBatch(written.Result, batch.Lines, batch.Cause);
        if (!await TryAnnounceAsync(batch, written))
        {
            await exit.HandBackAsync(batch);
            return null;
        }

        await exit.CompleteAsync(batch, written.Result.Outcome);
        return null;
    }

    private async Task<bool> TryAnnounceAsync(Batch batch, WrittenObject written)
    {
        try
        {
            await (subscription.Route.Announcer?.AnnounceBatchAsync(written, batch.Lines, _aborted.Token) ?? Task.CompletedTask);
            return true;
        }
        catch (OperationCanceledException)
        {
            return false;
        }
    }

    /// <summary>Refused batches that fill the memory would keep out the messages that could show the route to be well.</summary>
    private bool IsInTheWay(Batch batch) =>
        !destination.Breaker.IsPaused && batch.History.Refusals > 1 && _costWaitingForRetry + batch.Cost > _sink.MemoryBudget / 4;

    private async Task<TimeSpan?> FailAsync(Batch batch, Failure failure, TimeSpan startedAt)
    {
        metrics.CountFailure(failure);
        var history = batch.History;
        var isOwnFault = failure.Kind != FailureKind.Outage
            || await destination.BlamesMessageAsync(history, failure, startedAt, batch.Partition);
        history.Attempts += isOwnFault ? 1 : 0;
        if (failure.Kind == FailureKind.Permanent || history.Attempts >= _policy.MaxAttempts)
        {
            await exit.GiveUpAsync(batch, failure);
            return null;
        }

        if (_stopping.IsCancellationRequested)
        {
            context.Log.BatchHandedBack(metrics.Route, batch.Count, failure.Label, failure.Detail);
            await exit.HandBackAsync(batch);
            return null;
        }

        if (!isOwnFault)
        {
            patience.RecordOutage(failure);
        }

        if (!isOwnFault && IsInTheWay(batch) && exit.CanSpareReceives(batch))
        {
            context.Log.BatchHandedBack(metrics.Route, batch.Count, failure.Label, failure.Detail);
            await exit.HandBackAsync(batch, OverflowDelay);
            return null;
        }

        var delay = isOwnFault
            ? context.NextBackoff(history.Attempts, _policy.RetryDelay, _policy.MaxRetryDelay)
            : destination.GetPostponement(history, failure);
        context.Log.BatchWillRetry(metrics.Route, batch.Count, failure.Label, Math.Ceiling(delay.TotalSeconds), failure.Detail);
        return delay;
    }
}
