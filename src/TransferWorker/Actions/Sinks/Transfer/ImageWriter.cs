using System.Buffers;
using System.Security.Cryptography;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Images;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Holds an image whole, and stores it while its renditions are made.</summary>
internal sealed class ImageWriter(
    ImageSettings settings, OriginalWriter originals, MeasuringWriter measuring, IObjectStore store, ImageHolder holder, ImageRenderer renderer)
{
    public async ValueTask WriteAsync(FilePlan plan, SourceStream source, CancellationToken cancellationToken)
    {
        using var decoded = DecodedStream.TryCreate(source);
        using var file = new PeekableStream(decoded ?? source);
        var head = await file.PeekAsync(plan.Head, cancellationToken);
        if (ImageTypes.Sniff(head.Span) is not { } type)
        {
            RequireNonImagesAllowed(file);
            await StreamOriginalAsync(plan, file, cancellationToken);
            return;
        }

        if (plan.HasOriginal)
        {
            plan.Original.Options.ContentType ??= type;
        }

        if (await renderer.FindMissingDecoderAsync(type, head) is { } undecodable)
        {
            if (plan.HasOriginal)
            {
                await measuring.WriteSniffedAsync(plan, source, file, type, cancellationToken);
            }

            RequireNonImagesAllowed(undecodable);
            return;
        }

        if (file.ExpectedLength > holder.GetMaxLength(file))
        {
            await StreamOriginalAsync(plan, file, cancellationToken);
            throw holder.TooLarge(file);
        }

        using var image = await holder.ReadWholeAsync(file, cancellationToken);

        // The source's connection and its turn at the host are free for others while this renders.
        await source.DisposeAsync();
        if (plan.HasOriginal)
        {
            await StoreAndRenderAsync(plan, image.Content, cancellationToken);
        }
        else
        {
            await RenderAsync(plan, image.Content, cancellationToken);
        }
    }

    private ValueTask StreamOriginalAsync(FilePlan plan, SourceStream file, CancellationToken cancellationToken) =>
        plan.HasOriginal ? originals.StreamAsync(plan.Original, file, cancellationToken) : ValueTask.CompletedTask;

    private void RequireNonImagesAllowed(SourceStream file)
    {
        if (settings.StoresNonImages)
        {
            return;
        }

        var effect = settings.StoresOriginal ? "keep such files, without renditions" : "pass over such files";
        throw TransferException.Permanent(Stage.Image, Reason.BadImage, $"{file.Address} is not an image. Set 'NonImages: store' to {effect}.");
    }

    private void RequireNonImagesAllowed(UndecodableException undecodable)
    {
        if (!settings.StoresNonImages)
        {
            throw undecodable.ToFailure();
        }
    }

    private async Task StoreAndRenderAsync(FilePlan plan, ReadOnlySequence<byte> image, CancellationToken cancellationToken)
    {
        var original = plan.Original;
        if (original.ExistingLength is { } existingLength && existingLength != image.Length)
        {
            throw TransferException.Permanent(
                Stage.Message,
                Reason.Collision,
                $"'IfExists: skip' keeps another file at {original.Key}, so it gets no renditions of this one. Delete it first.");
        }

        var storing = originals.PutAsync(original, image, cancellationToken);
        var rendering = RenderAsync(plan, image, cancellationToken);
        await Task.WhenAll(storing, rendering).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

        // The store's failure goes first: a bad image is no reason to give up an original that a retry could store.
        await storing;
        if (plan.WantsDimensions && original.IsStored)
        {
            var rendered = rendering.IsCompletedSuccessfully ? await rendering : null;
            original.Dimensions = rendered ?? await renderer.MeasureAsync(image, cancellationToken);
        }

        await rendering;
    }

    /// <summary>Gives the original's upright size, if it made a rendition.</summary>
    private async Task<Extent?> RenderAsync(FilePlan plan, ReadOnlySequence<byte> image, CancellationToken cancellationToken)
    {
        List<ObjectTarget> targets = [];
        List<RenditionShape> shapes = [];
        for (var i = 0; i < settings.Renditions.Count; i++)
        {
            var target = plan.Renditions[i];
            if (target.Result is null)
            {
                targets.Add(target);
                shapes.Add(settings.Renditions[i].Shape);
            }
        }

        Extent? originalSize = null;
        try
        {
            await renderer.RenderAsync(image, shapes, settings.MaxPixels, PutRenditionAsync, cancellationToken);
        }
        catch (UndecodableException undecodable)
        {
            RequireNonImagesAllowed(undecodable);
        }

        return originalSize;

        async Task PutRenditionAsync(RenderedImage rendition)
        {
            originalSize = rendition.OriginalSize;
            var target = targets[rendition.Index];
            target.Result = await store.PutAsync(target.Key, new ReadOnlySequence<byte>(rendition.Bytes), target.Options, cancellationToken);

            // After a lost conditional write, the object is someone else's.
            if (target.IsStored)
            {
                target.Sha256 = SHA256.HashData(rendition.Bytes.Span);
                target.Dimensions = rendition.Size;
            }
        }
    }
}
