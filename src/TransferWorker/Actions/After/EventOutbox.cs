using Microsoft.Extensions.Logging;
using Storage.Common;
using TransferWorker.Model;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions.After;

/// <summary>An event on its way to the queue.</summary>
internal abstract class OutgoingEvent() : TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously)
{
    public required OutgoingMessage Message { get; set; }

    /// <summary>How long it may wait for others to share its call.</summary>
    public required TimeSpan Linger { get; init; }

    public TimeSpan DueAt { get; set; }

    /// <summary>Set once a call with it was refused, to find out whose fault that was.</summary>
    public bool GoesAlone { get; set; }

    /// <summary>Replaces <see cref="Message"/> by a shorter form, if there is one.</summary>
    public abstract bool TryShorten();
}

/// <summary>Sends a route's events, up to ten in a call, and tries each again until its queue has it.</summary>
internal sealed class EventOutbox : IOutboxState, IDisposable
{
    private const int MaxCalls = 8;
    private const int MaxEvents = 256;
    private const int MaxCharacters = 1 << 20;

    // Up to three bytes each, so that a call of several stays within what SQS takes.
    private const int MaxCharactersInCall = EventWriter.MaxSize / 3;

    // One failed call is no news.
    private const int FailuresOfOutage = 2;

    private static readonly TimeSpan CallTimeout = TimeSpan.FromSeconds(15);
    private static readonly TimeSpan FirstRetryDelay = TimeSpan.FromMilliseconds(500);
    private static readonly TimeSpan MaxRetryDelay = TimeSpan.FromSeconds(20);
    private static readonly TimeSpan MinDelay = TimeSpan.FromMilliseconds(1);

    private readonly Lock _lock = new();
    private readonly Queue<OutgoingEvent> _waiting = new();
    private readonly IMessageQueue _queue;
    private readonly RouteMetrics _metrics;
    private readonly TimeProvider _clock;
    private readonly ILogger _log;
    private readonly ITimer _timer;
    private TimeSpan _retryAt;
    private int _events;
    private int _characters;
    private int _calls;

    public EventOutbox(IMessageQueue queue, RouteMetrics metrics, TimeProvider clock, ILogger log)
    {
        _queue = queue;
        _metrics = metrics;
        _clock = clock;
        _log = log;
        _timer = clock.CreateTimer(_ => StartCalls(), state: null, Timeout.InfiniteTimeSpan, Timeout.InfiniteTimeSpan);
    }

    public event Action? Changed;

    public Random Random { get; init; } = Random.Shared;

    public bool IsFull => _events >= MaxEvents || _characters >= MaxCharacters;

    public Failure? Trouble => _events > 0 && FailedCallsInARow >= FailuresOfOutage ? LastFailure : null;

    public int FailedCallsInARow { get; private set; }

    public Failure? LastFailure { get; private set; }

    private TimeSpan Now => _clock.GetElapsedTime(0);

    /// <summary>Ends when the queue has the event, or by cancellation.</summary>
    public async Task SendAsync(OutgoingEvent outgoing, CancellationToken cancellationToken)
    {
        var characters = outgoing.Message.Body.Length;
        using var onCancel = cancellationToken.UnsafeRegister(static (state, token) => ((OutgoingEvent)state!).TrySetCanceled(token), outgoing);
        lock (_lock)
        {
            _events++;
            _characters += characters;
            outgoing.DueAt = Now + outgoing.Linger;
            _waiting.Enqueue(outgoing);
        }

        StartCalls();
        try
        {
            await outgoing.Task;
        }
        finally
        {
            Release(characters);
        }
    }

    public void Dispose() => _timer.Dispose();

    private void Release(int characters)
    {
        bool hasRoomAgain;
        lock (_lock)
        {
            var wasFull = IsFull;
            _events--;
            _characters -= characters;
            hasRoomAgain = wasFull && !IsFull;
        }

        if (hasRoomAgain)
        {
            Changed?.Invoke();
        }
    }

    private void StartCalls()
    {
        lock (_lock)
        {
            while (_calls < (FailedCallsInARow == 0 ? MaxCalls : 1) && PeekWanted() is { } first)
            {
                var isDue = _waiting.Count >= IMessageQueue.MaxBatchSize || first.DueAt < _retryAt;
                var wait = (isDue ? _retryAt : first.DueAt) - Now;
                if (wait >= MinDelay)
                {
                    _timer.Change(wait, Timeout.InfiniteTimeSpan);
                    return;
                }

                _calls++;
                _ = CallAsync(TakeBatch());
            }
        }
    }

    /// <summary>Passes over those that were cancelled.</summary>
    private OutgoingEvent? PeekWanted()
    {
        while (_waiting.TryPeek(out var first) && first.Task.IsCompleted)
        {
            _waiting.Dequeue();
        }

        return _waiting.TryPeek(out var wanted) ? wanted : null;
    }

    private List<OutgoingEvent> TakeBatch()
    {
        var batch = new List<OutgoingEvent>(IMessageQueue.MaxBatchSize) { _waiting.Dequeue() };
        var characters = batch[0].Message.Body.Length;
        while (batch.Count < IMessageQueue.MaxBatchSize && !batch[0].GoesAlone && PeekWanted() is { GoesAlone: false } next)
        {
            characters += next.Message.Body.Length;
            if (characters > MaxCharactersInCall)
            {
                break;
            }

            batch.Add(_waiting.Dequeue());
        }

        return batch;
    }

    private async Task CallAsync(List<OutgoingEvent> batch)
    {
        // The caller holds the lock, and a folder queue writes at once.
        await Task.Yield();
        var startedAt = Now;
        try
        {
            using var deadline = new CancellationTokenSource(CallTimeout, _clock);
            await _queue.SendAsync(batch.ConvertAll(static outgoing => outgoing.Message), deadline.Token);
            Complete(batch);
        }
        catch (Exception exception)
        {
            Retry(batch, exception, startedAt);
        }

        lock (_lock)
        {
            _calls--;
        }

        StartCalls();
    }

    private void Complete(List<OutgoingEvent> taken)
    {
        int failedCalls;
        lock (_lock)
        {
            failedCalls = FailedCallsInARow;
            FailedCallsInARow = 0;
            _retryAt = default;
        }

        _metrics.CountEvents(taken.Count);
        taken.ForEach(static outgoing => outgoing.TrySetResult());
        if (failedCalls >= FailuresOfOutage)
        {
            _log.EventsResumed(_metrics.Route);
            Changed?.Invoke();
        }
    }

    private void Retry(List<OutgoingEvent> batch, Exception exception, TimeSpan startedAt)
    {
        var refusal = exception as QueueException;
        var left = refusal?.NotTaken is { } positions ? [.. positions.Select(position => batch[position])] : batch;
        if (left.Count < batch.Count)
        {
            Complete([.. batch.Except(left)]);
        }

        var isRejection = refusal is { RejectsMessage: true };
        var hasRemedy = isRejection && (batch.Count > 1 || batch[0].TryShorten());
        if (!hasRemedy)
        {
            RecordFailure(Failure.From(exception, Stage.Notify), startedAt);
        }

        lock (_lock)
        {
            foreach (var outgoing in left)
            {
                outgoing.GoesAlone |= isRejection;
                _waiting.Enqueue(outgoing);
            }
        }
    }

    private void RecordFailure(Failure failure, TimeSpan startedAt)
    {
        lock (_lock)
        {
            // Calls that fail side by side count as one.
            if (startedAt + MinDelay < _retryAt)
            {
                return;
            }

            LastFailure = failure;
            FailedCallsInARow++;
            _retryAt = Now + Backoff.After(FailedCallsInARow, FirstRetryDelay, MaxRetryDelay, Random);
        }

        _metrics.CountFailure(failure);
        if (Trouble is not null)
        {
            _log.EventsWaiting(_metrics.Route, _events, failure.Label, failure.Detail);
            Changed?.Invoke();
        }
    }
}
