using System.Buffers;
using System.Security.Cryptography;
using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Configuration;
using TransferWorker.Images;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Holds an image whole, and stores it while its renditions are made.</summary>
internal sealed class ImageWriter(
    ImageSettings settings, OriginalWriter originals, IObjectStore store, BlockPool pool, WorkerLimits limits, ImageRenderer renderer)
{
    public async ValueTask WriteAsync(FilePlan plan, SourceStream source, CancellationToken cancellationToken)
    {
        using var decoded = DecodedStream.TryCreate(source);
        using var file = new PeekableStream(decoded ?? source);
        var head = await file.PeekAsync(plan.Head, cancellationToken);
        if (ImageTypes.Sniff(head.Span) is not { } type)
        {
            await WriteNonImageAsync(plan, file, cancellationToken);
            return;
        }

        plan.Original.Options.ContentType ??= type;
        var maxLength = GetMaxLength(source);
        if (file.ExpectedLength > maxLength)
        {
            await originals.StreamAsync(plan.Original, file, cancellationToken);
            throw TooLarge(file, maxLength);
        }

        using var image = await ReadWholeAsync(file, maxLength, cancellationToken);
        if (plan.Original.ExistingLength is { } existingLength && existingLength != image.Length)
        {
            throw TransferException.Permanent(
                Stage.Message,
                Reason.Collision,
                $"'IfExists: skip' keeps another file at {plan.Original.Key}, so it gets no renditions of this one. Delete it first.");
        }

        // The source's connection and its turn at the host are free for others while this renders.
        await source.DisposeAsync();
        var storing = originals.PutAsync(plan.Original, image.Content, cancellationToken);
        var rendering = RenderAsync(plan, image.Content, cancellationToken);
        await Task.WhenAll(storing, rendering).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

        // The store's failure goes first: a bad image is no reason to give up an original that a retry could store.
        await storing;
        await rendering;
    }

    private static TransferException TooLarge(SourceStream file, long maxLength) => TransferException.Permanent(
        Stage.Image,
        Reason.TooLarge,
        $"{file.Address} is over {Quantities.FormatSize(maxLength)}, and an image is held whole. Raise MemoryBudget, of which that is a fixed part.");

    private ValueTask WriteNonImageAsync(FilePlan plan, SourceStream file, CancellationToken cancellationToken)
    {
        if (!settings.StoresNonImages)
        {
            throw TransferException.Permanent(
                Stage.Image,
                Reason.BadImage,
                $"{file.Address} is not an image. Set 'NonImages: store' to keep such files, without renditions.");
        }

        return originals.StreamAsync(plan.Original, file, cancellationToken);
    }

    private long GetMaxLength(SourceStream file)
    {
        var halfOfBudget = limits.MemoryBudget / 2;
        if (file.Owner.Share?.Limit is not { } limit)
        {
            return halfOfBudget;
        }

        // An upload that does not say how large it may be claims its limit, and so gets only half of its share.
        var ofShare = file.Ceiling is null ? limit / 2 : limit;
        return Math.Min(halfOfBudget, ofShare);
    }

    private async Task<BlockChain> ReadWholeAsync(SourceStream file, long maxLength, CancellationToken cancellationToken)
    {
        var image = pool.CreateChain(file.ExpectedLength ?? Math.Min(file.Ceiling ?? maxLength, maxLength), expectsToFill: true);
        image.GrowsSingly = file.ExpectedLength is null;
        try
        {
            await image.FillAsync(file, cancellationToken);
            if (image.IsFull && await file.ReadPastEndAsync(cancellationToken) > 0)
            {
                throw TooLarge(file, maxLength);
            }

            return image;
        }
        catch
        {
            image.Dispose();
            throw;
        }
    }

    private async Task RenderAsync(FilePlan plan, ReadOnlySequence<byte> image, CancellationToken cancellationToken)
    {
        List<ObjectTarget> targets = [];
        List<RenditionShape> shapes = [];
        for (var i = 0; i < settings.Renditions.Count; i++)
        {
            var target = plan.Targets[i + 1];
            if (target.Result is null)
            {
                targets.Add(target);
                shapes.Add(settings.Renditions[i].Shape);
            }
        }

        await renderer.RenderAsync(image, shapes, settings.MaxPixels, PutRenditionAsync, cancellationToken);

        async Task PutRenditionAsync(int index, ReadOnlyMemory<byte> bytes)
        {
            var target = targets[index];
            target.Sha256 = SHA256.HashData(bytes.Span);
            target.Result = await store.PutAsync(target.Key, new ReadOnlySequence<byte>(bytes), target.Options, cancellationToken);
        }
    }
}
