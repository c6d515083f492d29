using NetVips;
using static NetVips.Enums;

namespace TransferWorker.Images;

/// <summary>Reads originals. Of an animation or a file with pages, it reads the first picture.</summary>
internal static class Decoder
{
    public static ImageHeader ReadHeader(ImageFile file, CancellationToken cancellationToken)
    {
        using var errors = ErrorScope.Begin();
        try
        {
            using var source = new SequenceSource(file, cancellationToken);
            using var image = Open(file, source.Source, shrink: 1);
            var orientation = image.Contains("orientation") ? (int)image.Get("orientation") : 1;
            var isColourManaged = image.Interpretation == Interpretation.Cmyk || image.Contains("icc-profile-data");

            // The EXIF orientations 5 to 8 swap width and height.
            var isSideways = orientation is >= 5 and <= 8;
            var size = new Extent(image.Width, image.Height);
            return new ImageHeader(size, image.Bands, BytesPerSample(image.Format), image.HasAlpha(), isSideways, isColourManaged);
        }
        catch (VipsException error)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw ImageFailures.Unreadable(file, errors.TextOf(error));
        }
    }

    /// <summary>Decodes the original once, into the upright 8-bit sRGB picture that all its renditions are made from.</summary>
    public static Image ReadMaster(RenderPlan plan, CancellationToken cancellationToken)
    {
        var master = Decode(plan, cancellationToken);

        // libvips looks for libjpeg's warnings before each strip, so it tells of those in the last one only as it closes the file.
        if (Libvips.TakeJpegWarning())
        {
            master.Dispose();
            throw ImageFailures.DamagedAtEnd(plan.File);
        }

        return master;
    }

    private static Image Decode(RenderPlan plan, CancellationToken cancellationToken)
    {
        using var errors = ErrorScope.Begin();
        try
        {
            using var source = new SequenceSource(plan.File, cancellationToken);
            using var loaded = Open(plan.File, source.Source, plan.LoadShrink);
            using var image = KeepColourAndAlpha(loaded, plan.File);

            // Turning needs the whole picture in memory, so it comes after the shrinking, which streams.
            var size = plan.Header.IsSideways ? plan.Master.Turned : plan.Master;
            using var shrunk = ShrinkToSrgb(image, size);
            using var visible = shrunk.ExtractBand(0, n: Math.Min(shrunk.Bands, 4));
            using var pixels = visible.CopyMemory();
            return pixels.Autorot();
        }
        catch (VipsException error)
        {
            cancellationToken.ThrowIfCancellationRequested();
            throw ImageFailures.Unreadable(plan.File, errors.TextOf(error));
        }
    }

    private static Image ShrinkToSrgb(Image image, Extent size)
    {
        var isCmyk = image.Interpretation == Interpretation.Cmyk;
        var hasProfile = image.Contains("icc-profile-data")
            && image.Interpretation is Interpretation.Srgb or Interpretation.Rgb16 or Interpretation.Bw or Interpretation.Grey16;
        var options = new VOption { ["height"] = size.Height, ["size"] = Size.Force, ["no_rotate"] = true };

        // NetVips knows only the names that libvips 8.17 gave these, and a system's libvips may be older.
        var hasNewNames = NetVips.NetVips.AtLeastLibvips(8, 17);
        if (isCmyk)
        {
            options[hasNewNames ? "input_profile" : "import_profile"] = "cmyk";
        }

        if (isCmyk || hasProfile)
        {
            options[hasNewNames ? "output_profile" : "export_profile"] = "srgb";
        }

        return (Image)Operation.Call("thumbnail_image", options, image, size.Width);
    }

    // libjpeg only warns of damaged data, and paints it grey. The other decoders warn of harmless things, such as unknown tags.
    private static Image Open(ImageFile file, Source source, double shrink) => file.MediaType switch
    {
        ImageTypes.Jpeg => Image.JpegloadSource(source, shrink: (int)shrink, access: Access.Sequential, failOn: FailOn.Warning),
        ImageTypes.Png => Image.PngloadSource(source, access: Access.Sequential, failOn: FailOn.Error),
        ImageTypes.Webp => Image.WebploadSource(source, scale: 1 / shrink, access: Access.Sequential, failOn: FailOn.Error),
        ImageTypes.Gif => Image.GifloadSource(source, access: Access.Sequential, failOn: FailOn.Error),
        ImageTypes.Tiff => Image.TiffloadSource(source, access: Access.Sequential, failOn: FailOn.Error),
        _ => Image.HeifloadSource(source, access: Access.Sequential, failOn: FailOn.Error),
    };

    // libvips takes a channel beyond the colours for alpha, whatever a TIFF says of it.
    private static Image KeepColourAndAlpha(Image image, ImageFile file)
    {
        var colours = image.Bands - file.ExtraChannels;
        if (file.ExtraChannels == 0 || colours < MinColours(image.Interpretation))
        {
            return image.Copy();
        }

        if (file.AlphaChannel is not { } alphaChannel)
        {
            return image.ExtractBand(0, n: colours);
        }

        using var colour = image.ExtractBand(0, n: colours);
        using var alpha = image.ExtractBand(colours + alphaChannel);
        return colour.Bandjoin(alpha);
    }

    private static int MinColours(Interpretation space) => space switch
    {
        Interpretation.Bw or Interpretation.Grey16 or Interpretation.Multiband => 1,
        Interpretation.Cmyk => 4,
        _ => 3,
    };

    private static int BytesPerSample(BandFormat format) => format switch
    {
        BandFormat.Uchar or BandFormat.Char => 1,
        BandFormat.Ushort or BandFormat.Short => 2,
        BandFormat.Uint or BandFormat.Int or BandFormat.Float => 4,
        BandFormat.Double or BandFormat.Complex => 8,
        _ => 16,
    };
}
