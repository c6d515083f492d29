using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Takes off a message's envelopes, and fetches the payloads that its pointers stand for.</summary>
internal sealed class Unwrapper(IFileOpener opener) : IUnwrapper
{
    public ValueTask<Item?> UnwrapAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        content.Load(message);
        Envelopes.Open(content);
        if (content.Kind == ContentKind.Pointer)
        {
            return new(FollowPointersAsync(content, cancellationToken));
        }

        return new(ToItem(content));
    }

    private Item? ToItem(MessageContent content) => content.Kind == ContentKind.TestEvent ? null : new Item(content, opener);

    /// <summary>A payload can have gigabytes, so only as much is read as a message could hold.</summary>
    private async Task<Item?> FollowPointersAsync(MessageContent content, CancellationToken cancellationToken)
    {
        while (content.Kind == ContentKind.Pointer)
        {
            using var payload = await opener.OpenAsync(SourceAddress.ForS3(content.Pointer), cancellationToken);
            var space = content.ReserveInner((int)Math.Min(payload.ExpectedLength ?? long.MaxValue, QueueMessage.MaxBytes));
            var length = await payload.ReadAtLeastAsync(space, space.Length, throwOnEndOfStream: false, cancellationToken);
            content.Enter(space[..length], isPartial: length == QueueMessage.MaxBytes && length != payload.ExpectedLength);
            Envelopes.Open(content);
        }

        return ToItem(content);
    }
}
