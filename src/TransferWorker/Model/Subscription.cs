namespace TransferWorker.Model;

/// <summary>A route that a queue feeds, and what becomes of its messages when they fail.</summary>
internal sealed record Subscription(IMessageQueue Queue, Route Route, IDeadLetterQueue? DeadLetters, DeliveryPolicy Policy)
{
    /// <summary>One for each bit of <see cref="Receipt.Choices"/>.</summary>
    public const int MaxChoices = 64;

    /// <summary>The routes that share the queue. If there are any, <see cref="Route"/> only chooses among them.</summary>
    public IReadOnlyList<Subscription> Choices { get; init; } = [];
}
