namespace TransferWorker.Images;

/// <summary>The most memory that one image's renditions take at any moment.</summary>
/// <remarks>
/// The master is held throughout. Beside it is first the decoder, and then one encoder at a time with the outputs so far.
/// The factors are fitted to the resident memory of libvips 8.18, with pure noise as the encoders' worst case.
/// </remarks>
internal static class MemoryEstimate
{
    private const double MiB = 1024 * 1024;

    // From here on, the encoders keep colour at full resolution.
    private const int HighQuality = 90;

    public static long Of(RenderPlan plan)
    {
        var hasAlpha = plan.Header.HasAlpha;
        var bands = hasAlpha ? 4 : 3;
        var outputs = 0.0;
        var peak = Decoding(plan);
        foreach (var rendition in plan.Renditions)
        {
            if (rendition.Shape.Focus == Focus.Attention)
            {
                // The search scales the whole master down, and ends before the encoder starts.
                peak = Math.Max(peak, outputs + Scaling(plan.Master, hasAlpha, bands));
            }

            outputs += Output(rendition, bands);
            peak = Math.Max(peak, outputs + Strips(rendition, hasAlpha, bands) + Encoding(rendition, hasAlpha));
        }

        var master = (double)plan.Master.Pixels * bands;
        return (long)((3 * MiB) + master + peak);
    }

    private static double Decoding(RenderPlan plan)
    {
        var file = plan.File;
        var header = plan.Header;
        var loaded = header.Size.Times(1 / plan.LoadShrink);
        double pixels = header.Size.Pixels;
        double pixelBytes = header.Bands * header.SampleBytes;
        var decoder = file.MediaType switch
        {
            ImageTypes.Webp => 8.0 * loaded.Pixels,
            ImageTypes.Gif => 8 * pixels,
            ImageTypes.Tiff => TiffPieces(file.Piece, header.Size) * Math.Max(4, pixelBytes),
            ImageTypes.Avif => (4 * MiB) + (6 * pixels * pixelBytes),
            ImageTypes.Heic or ImageTypes.Heif => (4 * MiB) + (HeicCopies(file, header) * pixels * pixelBytes),
            _ => 0,
        };
        var profiles = header.IsColourManaged ? 6 * MiB : 0;
        return file.HeaderBytes + (file.HeldBytesPerPixel * pixels) + decoder + profiles + Scaling(loaded, header.HasAlpha, pixelBytes);
    }

    // Fitted to libheif 1.15 and 1.19. The decoder's planes, their copy and the RGB picture are held at once.
    private static int HeicCopies(ImageFile file, ImageHeader header)
    {
        var ofChroma = file.HasFineChroma ? 1 : 0;
        var ofAlpha = header.HasAlpha ? 1 : 0;
        return 2 + ofChroma + ofAlpha;
    }

    private static double Strips(PlannedRendition rendition, bool hasAlpha, int bands)
    {
        var larger = rendition.Size.Pixels > rendition.Crop.Pixels ? rendition.Size : rendition.Crop;
        var scaling = Scaling(larger, hasAlpha, bands);

        // What is not scaled may still be turned or flattened, in strips.
        return rendition.Size == rendition.Crop ? scaling / 4 : scaling;
    }

    // A picture streams through libvips, whose stages each cache some hundreds of its rows.
    private static double Scaling(Extent size, bool hasAlpha, double pixelBytes)
    {
        var share = Math.Min(1, 0.2 + (size.Height / 400.0));
        var bytesPerColumn = (hasAlpha ? 8000 : 4200) + (500 * pixelBytes);
        return share * size.Width * bytesPerColumn;
    }

    private static double TiffPieces(Extent piece, Extent picture)
    {
        var isStrip = piece.Width == 0;
        if (isStrip)
        {
            return (double)picture.Width * Math.Min(piece.Height, picture.Height);
        }

        // Two rows of tiles.
        return 2 * ((double)picture.Width + piece.Width) * piece.Height;
    }

    private static double Encoding(PlannedRendition rendition, bool hasAlpha)
    {
        var isHigh = rendition.Quality >= HighQuality;
        double pixels = rendition.Size.Pixels;
        return rendition.Shape.Format switch
        {
            ImageFormat.Jpeg when rendition.OptimizesCoding => pixels * (isHigh ? 12 : 6),
            ImageFormat.Webp => pixels * ((isHigh ? 30 : 21) + (hasAlpha ? 24 : 0)),
            ImageFormat.Avif => (6 * MiB) + (pixels * ((isHigh ? 56 : 28) + (hasAlpha ? 20 : 0))),
            _ => 0,
        };
    }

    // At worst nothing compresses.
    private static double Output(PlannedRendition rendition, int bands)
    {
        var keepsFullColour = rendition.Shape.Format == ImageFormat.Png || rendition.Quality >= HighQuality;
        var bytesPerPixel = keepsFullColour ? bands : bands - 2;
        return (double)rendition.Size.Pixels * bytesPerPixel;
    }
}
