namespace TransferWorker.Pipeline.Consuming;

/// <summary>How many messages a handler takes.</summary>
internal enum Intake
{
    Open,
    OneAtATime,
    Closed,
}

/// <summary>All that a queue's consumer knows of whatever handles its messages.</summary>
internal interface IDeliveryHandler
{
    Intake Intake { get; }

    /// <summary>How many more messages could start now. Negative while some wait.</summary>
    int Room { get; }

    /// <summary>The held messages that it has a bound of its own for: those in its waiting room, and those in its batches.</summary>
    int SetAside { get; }

    /// <summary>With <c>--until-empty</c>, how many messages failed for good and are still in the queue.</summary>
    int LeftInQueue { get; }

    /// <summary>With <c>--until-empty</c>, whether waiting longer is no use.</summary>
    bool HasGivenUp { get; }

    /// <summary>Returns how long the next poll must wait. If that is zero, the poll counts as made.</summary>
    TimeSpan ClaimPoll();

    /// <summary>With <c>--until-empty</c>, a poll has found nothing.</summary>
    void OnQueueEmpty();

    /// <summary>Takes the messages of one receive. It must have the consumer delete or return each.</summary>
    void Accept(Delivery[] deliveries);

    /// <summary>The consumer has let go of a message. If it is not gone from the queue, it will be delivered again.</summary>
    void OnSettled(Delivery delivery, bool isGone);
}
