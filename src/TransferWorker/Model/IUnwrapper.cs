namespace TransferWorker.Model;

/// <summary>Takes the envelopes off a message.</summary>
internal interface IUnwrapper
{
    /// <summary>Fills <paramref name="content"/>, and returns the message as an item. Null if it asks for nothing.</summary>
    ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken);
}
