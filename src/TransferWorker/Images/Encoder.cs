using System.Runtime.InteropServices;
using NetVips;
using static NetVips.Enums;

namespace TransferWorker.Images;

/// <summary>Cuts, scales and encodes one rendition, with no metadata.</summary>
internal static class Encoder
{
    private const int DefaultQuality = 80;

    // AVIF's scale is its own: this looks about as good as the others' default.
    private const int DefaultAvifQuality = 50;

    private static readonly double[] White = [255];

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate long WriteSignal(nint target, nint bytes, long length, nint data);

    public static void Write(Image master, PlannedRendition rendition, NativeBuffer output, CancellationToken cancellationToken)
    {
        cancellationToken.ThrowIfCancellationRequested();
        try
        {
            var (shape, size, crop) = rendition;
            using var cropped = master.ExtractArea((master.Width - crop.Width) / 2, (master.Height - crop.Height) / 2, crop.Width, crop.Height);
            using var scaled = cropped.ThumbnailImage(size.Width, size.Height, Size.Force, noRotate: true);
            using var target = new TargetCustom();

            // NetVips's own handler copies each write to a new managed array.
            target.SignalHandlersDisconnectByData(0);
            target.SignalConnect<WriteSignal>("write", (_, bytes, length, _) => cancellationToken.IsCancellationRequested ? -1 : Append(output, bytes, length));
            Save(scaled, shape, target);
        }
        catch (VipsException error)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw ImageFailures.Unwritable(rendition, error.Message);
        }

        // A saver may overlook that its last write was refused.
        cancellationToken.ThrowIfCancellationRequested();
    }

    private static void Save(Image image, RenditionShape shape, Target target)
    {
        switch (shape.Format)
        {
            case ImageFormat.Jpeg:
                image.JpegsaveTarget(target, q: shape.Quality ?? DefaultQuality, optimizeCoding: true, keep: ForeignKeep.None, background: White);
                break;
            case ImageFormat.Png:
                image.PngsaveTarget(target, filter: ForeignPngFilter.Paeth, keep: ForeignKeep.None);
                break;
            case ImageFormat.Webp:
                image.WebpsaveTarget(target, q: shape.Quality ?? DefaultQuality, keep: ForeignKeep.None);
                break;
            default:
                image.HeifsaveTarget(target, q: shape.Quality ?? DefaultAvifQuality, bitdepth: 8, compression: ForeignHeifCompression.Av1, effort: 3, keep: ForeignKeep.None);
                break;
        }
    }

    // An exception that reached libvips would end the process.
    private static unsafe long Append(NativeBuffer output, nint bytes, long length)
    {
        try
        {
            output.Append(new ReadOnlySpan<byte>((void*)bytes, checked((int)length)));
            return length;
        }
        catch (Exception error) when (error is OverflowException or OutOfMemoryException)
        {
            return -1;
        }
    }
}
