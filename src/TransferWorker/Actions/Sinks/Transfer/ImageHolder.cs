using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Reads an image whole into the pool, and knows how large it may be.</summary>
internal sealed class ImageHolder(BlockPool pool, WorkerLimits limits)
{
    /// <summary>Five eighths of the default budget take a 108-megapixel photo. Batches may leave less, but never under half.</summary>
    public long MaxKnownLength => Math.Min(limits.MemoryBudget * 5 / 8, pool.MaxChainLength);

    public long GetMaxLength(SourceStream file)
    {
        // A file of unknown length claims its limit, however small it is, and so a higher one would slow all the others.
        var ofBudget = GetLengthBound(file) is null ? limits.MemoryBudget / 2 : MaxKnownLength;
        if (file.Owner.Share?.Limit is not { } limit)
        {
            return ofBudget;
        }

        // An upload that does not say how large it may be claims its limit, and so gets only half of its share.
        var ofShare = file.Ceiling is null ? limit / 2 : limit;
        return Math.Min(ofBudget, ofShare);
    }

    /// <summary>Whether it is certain to fit, before any of it is read.</summary>
    public bool CanHold(SourceStream file) => GetLengthBound(file) <= GetMaxLength(file);

    public async Task<BlockChain> ReadWholeAsync(SourceStream file, CancellationToken cancellationToken)
    {
        var maxLength = GetMaxLength(file);
        var image = pool.CreateChain(file.ExpectedLength ?? Math.Min(file.Ceiling ?? maxLength, maxLength), expectsToFill: true);
        image.GrowsSingly = file.ExpectedLength is null;
        try
        {
            await image.FillAsync(file, cancellationToken);
            if (image.IsFull && await file.ReadPastEndAsync(cancellationToken) > 0)
            {
                throw TooLarge(file);
            }

            return image;
        }
        catch
        {
            image.Dispose();
            throw;
        }
    }

    public TransferException TooLarge(SourceStream file)
    {
        // An image can always have half of the budget, but beside queues the gateway's share is only two fifths.
        var length = GetLengthBound(file);
        var neededBudget = file.Owner.Share is null ? length * 2 : (length * 5 / 2) + limits.PartSize;
        return ImageFailures.TooLongToHold(file.Address, GetMaxLength(file), neededBudget);
    }

    private static long? GetLengthBound(SourceStream file) => file.ExpectedLength ?? file.Ceiling;
}
