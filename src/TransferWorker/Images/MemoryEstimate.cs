namespace TransferWorker.Images;

/// <summary>The most memory that one image's renditions take at any moment.</summary>
internal static class MemoryEstimate
{
    private const double MiB = 1024 * 1024;

    public static long Of(RenderPlan plan)
    {
        var bands = plan.Header.HasAlpha ? 4 : 3;
        var (outputs, most) = (0.0, Decoding(plan));
        foreach (var rendition in plan.Renditions)
        {
            outputs += Output(rendition, bands);
            most = Math.Max(most, outputs + Encoding(rendition, plan.Header.HasAlpha));
        }

        return (long)((3 * MiB) + ((double)plan.Master.Pixels * bands) + most);
    }

    private static double Decoding(RenderPlan plan)
    {
        var (file, header) = (plan.File, plan.Header);
        var loaded = header.Size.Times(1 / plan.LoadShrink);
        double pixels = header.Size.Pixels;
        double pixelBytes = header.Bands * header.SampleBytes;
        var decoder = file.MediaType switch
        {
            ImageTypes.Webp => 8.0 * loaded.Pixels,
            ImageTypes.Gif => 8 * pixels,
            ImageTypes.Tiff => TiffPieces(file.Piece, header.Size) * Math.Max(4, pixelBytes),
            ImageTypes.Avif => (4 * MiB) + (5 * pixels * pixelBytes),
            _ => 0,
        };
        var rows = Math.Min(loaded.Height, 512) * 2.0 * loaded.Width * pixelBytes;
        return file.HeaderBytes + (file.HeldBytesPerPixel * pixels) + decoder + rows + (header.IsColourManaged ? 8 * MiB : 0);
    }

    private static double TiffPieces(Extent piece, Extent picture) =>
        piece.Width == 0 ? (double)picture.Width * Math.Min(piece.Height, picture.Height) : 3 * ((double)picture.Width + piece.Width) * piece.Height;

    private static double Encoding(PlannedRendition rendition, bool hasAlpha) => rendition.Shape.Format switch
    {
        ImageFormat.Jpeg => 6.0 * rendition.Size.Pixels,
        ImageFormat.Png => 0,
        ImageFormat.Webp => (hasAlpha ? 30.0 : 12.0) * rendition.Size.Pixels,
        _ => (8 * MiB) + (40.0 * rendition.Size.Pixels),
    };

    private static double Output(PlannedRendition rendition, int bands) => (double)rendition.Size.Pixels * bands;
}
