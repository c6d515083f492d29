using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Images;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Reads from the store the facts that writing did not give, above all those of objects that were skipped.</summary>
internal sealed class StoredFactsReader(IObjectStore store, Destination destination, BlockPool pool, ImageHolder holder, ImageRenderer renderer)
{
    /// <summary>The caller must hold no blocks.</summary>
    public async Task ReadAsync(FilePlan plan, CancellationToken cancellationToken)
    {
        foreach (var target in plan.Targets)
        {
            var isSkipped = target.Result is not null && !target.IsStored;
            if (isSkipped || (plan.IsOriginalUnmeasured && target == plan.Original))
            {
                await ReadObjectAsync(target, cancellationToken);
            }
        }
    }

    private async Task ReadObjectAsync(ObjectTarget target, CancellationToken cancellationToken)
    {
        if (await ReadStartAsync(target, cancellationToken) is not { } size)
        {
            return;
        }

        using var whole = pool.CreateChain(size, expectsToFill: true);
        await store.ReadAsync(target.Key, whole, cancellationToken);
        target.Dimensions = await renderer.MeasureAsync(whole.Content, cancellationToken);
    }

    /// <summary>Learns what the first block tells. Gives the object's size if it is an image that must be read whole.</summary>
    private async Task<long?> ReadStartAsync(ObjectTarget target, CancellationToken cancellationToken)
    {
        using var start = pool.CreateChain(BlockPool.BlockSize, expectsToFill: true);
        if (await store.ReadAsync(target.Key, start, cancellationToken) is not { } stored)
        {
            return null;
        }

        var type = ImageTypes.Sniff(start.Content.FirstSpan);
        target.ExistingLength = stored.Size ?? target.ExistingLength;
        target.ExistingType = destination.KeepsHeaders
            ? stored.ContentType
            : target.Options.ContentType ?? type ?? ContentTypes.Choose(fromSource: null, target.Key.Span);
        if (!ImageTypes.HasLoader(type) || target.ExistingLength is not { } size || size > holder.MaxKnownLength)
        {
            return null;
        }

        // These two have their whole header before the pixels. The other loaders need the rest of the file.
        var isWhole = size <= start.Length;
        if (isWhole || type is ImageTypes.Jpeg or ImageTypes.Png)
        {
            target.Dimensions = await renderer.MeasureAsync(start.Content, cancellationToken);
        }

        return isWhole || target.Dimensions is not null ? null : size;
    }
}
