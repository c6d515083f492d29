namespace TransferWorker.Images;

/// <summary>The geometry of one image's renditions.</summary>
internal sealed class RenderPlan
{
    public RenderPlan(ImageFile file, ImageHeader header, IReadOnlyList<RenditionShape> shapes)
    {
        File = file;
        Header = header;
        var upright = header.Upright;
        var masterScale = 0.0;
        for (var index = 0; index < shapes.Count; index++)
        {
            var scale = Measure(upright, shapes[index]).Scale;
            masterScale = Math.Max(masterScale, Math.Min(1, scale));
        }

        Master = upright.Times(masterScale);
        LoadShrink = ShrinkOnLoad(file.MediaType, header.Size, 1 / masterScale);
        Renditions = new PlannedRendition[shapes.Count];
        for (var index = 0; index < shapes.Count; index++)
        {
            var shape = shapes[index];
            var (size, scale) = Measure(upright, shape);
            if (Math.Max(size.Width, size.Height) > MaxSide(shape.Format))
            {
                throw ImageFailures.SideTooLong(shape, size, MaxSide(shape.Format));
            }

            var crop = IsCropped(shape) ? size.Times(masterScale / scale).Within(Master) : Master;
            Renditions[index] = new PlannedRendition(shape, size, crop);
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
        var widthScale = (double?)shape.Width / picture.Width;
        var heightScale = (double?)shape.Height / picture.Height;

        // A side that is not given follows the other.
        var horizontal = widthScale ?? heightScale ?? 1;
        var vertical = heightScale ?? widthScale ?? 1;
        var wanted = IsCropped(shape) ? Math.Max(horizontal, vertical) : Math.Min(horizontal, vertical);
        var scale = shape.Enlarge ? wanted : Math.Min(1, wanted);
        if (!IsCropped(shape))
        {
            return (picture.Times(scale), scale);
        }

        // A box that may not be filled by enlarging shrinks, and keeps its proportions.
        var box = new Extent(shape.Width!.Value, shape.Height!.Value);
        return (box.Times(scale / wanted), scale);
    }

    private static double ShrinkOnLoad(string mediaType, Extent size, double shrink)
    {
        var maxShrink = Math.Clamp(shrink, 1, Math.Min(size.Width, size.Height));
        return mediaType switch
        {
            // libjpeg's filter is crude, so the last halving is left to a good one.
            ImageTypes.Jpeg when maxShrink >= 16 => 8,
            ImageTypes.Jpeg when maxShrink >= 8 => 4,
            ImageTypes.Jpeg when maxShrink >= 4 => 2,
            ImageTypes.Webp => maxShrink,
            _ => 1,
        };
    }

    private static int MaxSide(ImageFormat format) => format is ImageFormat.Webp or ImageFormat.Avif ? 16_383 : 65_500;
}
