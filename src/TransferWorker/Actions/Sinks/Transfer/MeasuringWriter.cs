using TransferWorker.Images;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Stores a file as <see cref="OriginalWriter"/> does, and learns its dimensions if it is an image.</summary>
internal sealed class MeasuringWriter(OriginalWriter originals, Destination destination, ImageHolder holder, ImageRenderer renderer)
{
    public async ValueTask WriteAsync(FilePlan plan, SourceStream source, CancellationToken cancellationToken)
    {
        using var decoded = destination.KeepsHeaders ? null : DecodedStream.TryCreate(source);
        using var file = new PeekableStream(decoded ?? source);
        var head = await file.PeekAsync(plan.Head, cancellationToken);
        var type = ImageTypes.Sniff(head.Span);
        if (!destination.KeepsHeaders)
        {
            plan.Original.Options.ContentType ??= type;
        }

        await WriteSniffedAsync(plan, source, file, type, cancellationToken);
    }

    /// <param name="plan">It has an original.</param>
    /// <param name="source">Disposed as soon as it has been read.</param>
    /// <param name="file">Reads the bytes to store from <paramref name="source"/>.</param>
    /// <param name="type">Null if they are no image.</param>
    /// <param name="cancellationToken">Stops the writing.</param>
    public async ValueTask WriteSniffedAsync(
        FilePlan plan, SourceStream source, SourceStream file, string? type, CancellationToken cancellationToken)
    {
        var original = plan.Original;
        var isToBeMeasured = plan.WantsDimensions && original.Result is null && ImageTypes.HasLoader(type);

        // A file that outgrew its blocks could not be streamed on: that would wait for more of them while it holds these.
        if (!isToBeMeasured || !holder.CanHold(file))
        {
            await originals.StreamAsync(original, file, cancellationToken);
            plan.IsOriginalUnmeasured = isToBeMeasured && file.ExpectedLength is null;
            return;
        }

        originals.SetHeaders(original, file);
        using var image = await holder.ReadWholeAsync(file, cancellationToken);
        await source.DisposeAsync();
        await originals.PutAsync(original, image.Content, cancellationToken);
        if (original.IsStored)
        {
            original.Dimensions = await renderer.MeasureAsync(image.Content, cancellationToken);
        }
    }
}
