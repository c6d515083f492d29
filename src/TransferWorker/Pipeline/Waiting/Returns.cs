using TransferWorker.Pipeline.Consuming;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Hands messages back to their queue. Each costs the message one of the receives that the redrive policy allows.</summary>
internal sealed class Returns(QueueConsumer consumer, HistoryBook book, RedriveWatch redrive)
{
    public bool CanSpareReceive(Delivery delivery) => redrive.CanSpareReceive(delivery.Message);

    public void HandBack(Delivery delivery, TimeSpan delay)
    {
        TryKeepHistory(delivery, delay);
        consumer.Return(delivery, delay);
    }

    public void HandBackAll(Delivery[] deliveries)
    {
        foreach (var delivery in deliveries)
        {
            HandBack(delivery, TimeSpan.Zero);
        }
    }

    /// <summary>Hands a message back only if that can neither make a dead letter of it nor lose count of its attempts.</summary>
    public bool TryHandBack(Delivery delivery, TimeSpan delay)
    {
        if (!CanSpareReceive(delivery))
        {
            return false;
        }

        if (!TryKeepHistory(delivery, delay) && delivery.History?.Attempts > 0)
        {
            return false;
        }

        consumer.Return(delivery, delay);
        return true;
    }

    private bool TryKeepHistory(Delivery delivery, TimeSpan delay)
    {
        if (delivery.History is not { } history)
        {
            return true;
        }

        history.DropTurn();
        return book.TryKeep(delivery.Message, history, delay);
    }
}
