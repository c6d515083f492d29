namespace TransferWorker.Model;

internal sealed record DeliveryPolicy
{
    // A message has few receives to spare, so each must buy much more time than has been waited.
    private const int OverflowDelayPerWait = 4;

    public int MaxAttempts { get; init; } = 5;

    public TimeSpan RetryDelay { get; init; } = TimeSpan.FromSeconds(10);

    public TimeSpan MaxRetryDelay { get; init; } = TimeSpan.FromMinutes(15);

    /// <summary>How long a message waits out a source that is down, before its failures count as attempts.</summary>
    public TimeSpan RetryFor { get; init; } = TimeSpan.FromHours(1);

    /// <summary>How long a message stays hidden after this process dies. The queue's own setting is never used.</summary>
    public TimeSpan VisibilityTimeout { get; init; } = TimeSpan.FromMinutes(1);

    /// <summary>How long a message may lie in an open batch. Zero on a route without batches.</summary>
    public TimeSpan BatchAge { get; init; }

    /// <summary>What a receive asks for. It covers a batch's age, as a renewal costs as much as the receive did.</summary>
    public TimeSpan FirstVisibility => VisibilityTimeout + BatchAge;

    /// <summary>Short of SQS's 20 seconds, since a shutdown waits for the last poll.</summary>
    public TimeSpan PollWait { get; init; } = TimeSpan.FromSeconds(5);

    /// <summary>How long to hide a message that finds no place to wait, when others have waited for <paramref name="waited"/>.</summary>
    public TimeSpan GetOverflowDelay(TimeSpan waited) =>
        TimeSpan.FromTicks(Math.Clamp(waited.Ticks * OverflowDelayPerWait, RetryDelay.Ticks, MaxRetryDelay.Ticks));
}
