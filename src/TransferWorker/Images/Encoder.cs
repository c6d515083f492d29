using System.Runtime.InteropServices;
using NetVips;
using static NetVips.Enums;

namespace TransferWorker.Images;

/// <summary>Cuts, scales and encodes one rendition, with no metadata.</summary>
internal static class Encoder
{
    private const int AvifEffort = 3;
    private const long WriteFailed = -1;

    private static readonly double[] White = [255];

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate long WriteSignal(nint target, nint bytes, long length, nint data);

    public static void Write(Image master, PlannedRendition rendition, NativeBuffer output, CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        using var errors = ErrorScope.Begin();
        try
        {
            var size = rendition.Size;
            using var cropped = Crop(master, rendition);
            using var scaled = cropped.ThumbnailImage(size.Width, size.Height, Size.Force, noRotate: true);
            using var bare = NeedsMetadataRemoved() ? WithoutMetadata(scaled) : null;
            using var target = new TargetCustom();

            // NetVips's own handler copies each write to a new managed array.
            target.SignalHandlersDisconnectByData(0);
            target.SignalConnect<WriteSignal>("write", (_, bytes, length, _) => Append(output, bytes, length, cancellationToken));
            Save(bare ?? scaled, rendition, target);
        }
        catch (VipsException error)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw ImageFailures.Unwritable(rendition, errors.TextOf(error));
        }

        // A saver may overlook that its last write was refused.
        cancellationToken.ThrowIfCancellationRequested();
    }

    private static Image Crop(Image master, PlannedRendition rendition)
    {
        var crop = rendition.Crop;
        if (rendition.Shape.Focus == Focus.Attention)
        {
            return master.Smartcrop(crop.Width, crop.Height, Interesting.Attention);
        }

        var left = (master.Width - crop.Width) / 2;
        var top = (master.Height - crop.Height) / 2;
        return master.ExtractArea(left, top, crop.Width, crop.Height);
    }

    // Before 8.15, not every saver obeys the option that strips it.
    private static bool NeedsMetadataRemoved() => !NetVips.NetVips.AtLeastLibvips(8, 15);

    // The fields that describe the pixels are built in, and stay.
    private static Image WithoutMetadata(Image image) => image.Mutate(copy =>
    {
        foreach (var name in image.GetFields())
        {
            copy.Remove(name);
        }
    });

    private static void Save(Image image, PlannedRendition rendition, Target target)
    {
        switch (rendition.Shape.Format)
        {
            case ImageFormat.Jpeg:
                image.JpegsaveTarget(
                    target,
                    q: rendition.Quality,
                    optimizeCoding: rendition.OptimizesCoding,
                    keep: ForeignKeep.None,
                    background: White);
                break;
            case ImageFormat.Png:
                image.PngsaveTarget(target, filter: ForeignPngFilter.Paeth, keep: ForeignKeep.None);
                break;
            case ImageFormat.Webp:
                image.WebpsaveTarget(target, q: rendition.Quality, keep: ForeignKeep.None);
                break;
            default:
                image.HeifsaveTarget(
                    target,
                    q: rendition.Quality,
                    bitdepth: 8,
                    compression: ForeignHeifCompression.Av1,
                    effort: AvifEffort,
                    keep: ForeignKeep.None);
                break;
        }
    }

    // An exception that reached libvips would end the process.
    private static unsafe long Append(NativeBuffer output, nint bytes, long length, CancellationToken cancellationToken)
    {
        if (cancellationToken.IsCancellationRequested)
        {
            return WriteFailed;
        }

        try
        {
            output.Append(new ReadOnlySpan<byte>((void*)bytes, checked((int)length)));
            return length;
        }
        catch (Exception error) when (error is OverflowException or OutOfMemoryException)
        {
            return WriteFailed;
        }
    }
}
