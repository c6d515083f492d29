namespace TransferWorker.Images;

/// <summary>A rendition's size, and the part of the master's centre that it shows.</summary>
internal readonly record struct PlannedRendition(RenditionShape Shape, Extent Size, Extent Crop)
{
    // AVIF's scale is its own: 50 there looks about as good as 80 elsewhere.
    public int Quality => Shape.Quality ?? (Shape.Format == ImageFormat.Avif ? 50 : 80);

    /// <summary>Whether a JPEG gets Huffman tables of its own. They save a few percent, but hold the whole picture in memory once more.</summary>
    public bool OptimizesCoding => Size.Pixels <= 4_000_000;
}

/// <summary>The geometry of one image's renditions.</summary>
internal sealed class RenderPlan
{
    public RenderPlan(ImageFile file, ImageHeader header, IReadOnlyList<RenditionShape> shapes)
    {
        (File, Header) = (file, header);
        var upright = header.Upright;
        var masterScale = 0.0;
        for (var index = 0; index < shapes.Count; index++)
        {
            masterScale = Math.Max(masterScale, Math.Min(1, Measure(upright, shapes[index]).Scale));
        }

        Master = upright.Times(masterScale);
        LoadShrink = ShrinkOnLoad(file.MediaType, header.Size, 1 / masterScale);
        Renditions = new PlannedRendition[shapes.Count];
        for (var index = 0; index < shapes.Count; index++)
        {
            var shape = shapes[index];
            var (size, scale) = Measure(upright, shape);
            if (Math.Max(size.Width, size.Height) > LongestSide(shape.Format))
            {
                throw ImageFailures.SideTooLong(shape, size, LongestSide(shape.Format));
            }

            Renditions[index] = new PlannedRendition(shape, size, IsCropped(shape) ? size.Times(masterScale / scale).Within(Master) : Master);
        }
    }

    public ImageFile File { get; }

    public ImageHeader Header { get; }

    /// <summary>The whole upright picture, as large as the most detailed rendition needs it.</summary>
    public Extent Master { get; }

    /// <summary>How many times the decoder itself shrinks the picture, which saves most of its work.</summary>
    public double LoadShrink { get; }

    public PlannedRendition[] Renditions { get; }

    private static bool IsCropped(RenditionShape shape) => shape is { Fit: Fit.Cover, Width: not null, Height: not null };

    private static (Extent Size, double Scale) Measure(Extent picture, RenditionShape shape)
    {
        var across = (double?)shape.Width / picture.Width;
        var down = (double?)shape.Height / picture.Height;
        var (first, second) = (across ?? down ?? 1, down ?? across ?? 1);
        var wanted = IsCropped(shape) ? Math.Max(first, second) : Math.Min(first, second);
        var scale = shape.Enlarge ? wanted : Math.Min(1, wanted);

        // A box that may not be filled by enlarging shrinks, and keeps its proportions.
        return (IsCropped(shape) ? new Extent(shape.Width!.Value, shape.Height!.Value).Times(scale / wanted) : picture.Times(scale), scale);
    }

    private static double ShrinkOnLoad(string mediaType, Extent size, double shrink)
    {
        var most = Math.Clamp(shrink, 1, Math.Min(size.Width, size.Height));
        return mediaType switch
        {
            // libjpeg's filter is crude, so the last halving is left to a good one.
            ImageTypes.Jpeg => most switch { >= 16 => 8, >= 8 => 4, >= 4 => 2, _ => 1 },
            ImageTypes.Webp => most,
            _ => 1,
        };
    }

    private static int LongestSide(ImageFormat format) => format is ImageFormat.Webp or ImageFormat.Avif ? 16_383 : 65_500;
}
