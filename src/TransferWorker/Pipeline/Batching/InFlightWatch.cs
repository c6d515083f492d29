using TransferWorker.Model;

namespace TransferWorker.Pipeline.Batching;

/// <summary>Keeps all replicas together below SQS's 120,000 messages in flight, at which polls silently bring nothing.</summary>
/// <remarks>No replica knows of the others. Each halves what it may hold while the queue's count is high, and doubles it while that is low.</remarks>
internal sealed class InFlightWatch(IMessageQueue queue, PipelineContext context)
{
    private const int HighCount = 90_000;
    private const int LowCount = 45_000;
    private const int MinRows = 1000;

    private static readonly TimeSpan Interval = TimeSpan.FromSeconds(10);

    /// <summary>The most messages that this replica may hold in batches.</summary>
    public int MaxRows { get; private set; } = HighCount;

    /// <summary>Waits for the next check, and makes it. False once the worker is stopping.</summary>
    public async Task<bool> CheckAgainAsync(Func<int> countHeld, CancellationToken stopping)
    {
        if (!await context.TryDelayAsync(Interval, stopping))
        {
            return false;
        }

        // A replica that holds few has none to give up, and need not pay for the call.
        var held = countHeld();
        if (held < MinRows && MaxRows == HighCount)
        {
            return true;
        }

        MaxRows = await TryCountAsync() switch
        {
            >= HighCount => Math.Max(Math.Min(MaxRows, held) / 2, MinRows),
            null or < LowCount => Math.Min(MaxRows * 2, HighCount),
            _ => MaxRows,
        };
        return true;
    }

    // Without the count the worst is a wait, which MaxAge ends.
    private async Task<long?> TryCountAsync()
    {
        try
        {
            using var deadline = context.StartDeadline(Interval);
            return await queue.CountInFlightAsync(deadline.Token);
        }
        catch (Exception exception) when (exception is QueueException or OperationCanceledException)
        {
            return null;
        }
    }
}
