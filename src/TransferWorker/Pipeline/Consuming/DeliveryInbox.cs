using TransferWorker.Model;

namespace TransferWorker.Pipeline.Consuming;

/// <summary>Turns what a poll receives into deliveries, and gives them to the handler.</summary>
internal sealed class DeliveryInbox(IDeliveryHandler handler, HeldMessages held, TimeSpan invisibleFor, bool isFifo, PipelineContext context)
    : Inbox(context.Memory)
{
    private static readonly Failure Overtaken = new(
        FailureKind.Deferred,
        Stage.Receive,
        Reason.Busy,
        "The message had to wait for memory, and goes back so that its group stays in order. If this is frequent, raise MemoryBudget.");

    private TimeSpan? _receivedAt;

    /// <summary>The size of this receive's largest message.</summary>
    public int LargestSize { get; private set; }

    public void Reset()
    {
        Draft.Release();
        _receivedAt = null;
        LargestSize = 0;
    }

    // The queue hid all of a receive's messages at once, however long the last one takes to be read.
    protected override void OnArrival() => _receivedAt ??= context.Now;

    protected override void Take(List<QueueMessage> messages)
    {
        var receivedAt = _receivedAt!.Value;
        var deliveries = new Delivery[messages.Count];
        for (var i = 0; i < deliveries.Length; i++)
        {
            LargestSize = Math.Max(LargestSize, messages[i].Size);
            deliveries[i] = new Delivery(messages[i], handler, receivedAt) { HiddenUntil = receivedAt + invisibleFor };
            held.Add(deliveries[i]);

            // An earlier message of its group may have failed and gone back meanwhile.
            if (isFifo && HandedOver > 0)
            {
                deliveries[i].Interrupt(Overtaken);
            }
        }

        handler.Accept(deliveries);
    }
}
