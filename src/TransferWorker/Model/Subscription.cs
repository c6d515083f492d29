namespace TransferWorker.Model;

/// <summary>A route that a queue feeds, and what becomes of its messages when they fail.</summary>
internal sealed record Subscription(IMessageQueue Queue, Route Route, IDeadLetterQueue? DeadLetters, DeliveryPolicy Policy);
