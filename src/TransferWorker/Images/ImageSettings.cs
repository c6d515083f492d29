using Storage.Core.Keys;
using TransferWorker.Configuration;

namespace TransferWorker.Images;

internal sealed record RenditionSettings(KeyTemplate Key, RenditionShape Shape);

/// <summary>The settings of a route that makes renditions.</summary>
internal sealed record ImageSettings(IReadOnlyList<RenditionSettings> Renditions, long MaxPixels, bool StoresNonImages)
{
    private const int MostRenditions = 32;
    private const int LongestSide = 16_383;

    private static readonly (string, ImageFormat?)[] Formats =
        [("jpeg", ImageFormat.Jpeg), ("jpg", ImageFormat.Jpeg), ("png", ImageFormat.Png), ("webp", ImageFormat.Webp), ("avif", ImageFormat.Avif)];

    public static ImageSettings None { get; } = new([], MaxPixels: 0, StoresNonImages: true);

    public static ImageSettings Read(Section section)
    {
        var settings = new ImageSettings(
            section.Entries("Renditions", ReadRendition),
            section.Integer("MaxPixels", 100_000_000, 1, int.MaxValue),
            section.Choice("NonImages", false, ("fail", false), ("store", true)));
        if (settings.Renditions.Count > MostRenditions)
        {
            section.Report("Renditions", $"A route may have {MostRenditions}.");
        }

        foreach (var name in ((string[])["MaxPixels", "NonImages"]).Where(name => section.Has(name) && !section.Has("Renditions")))
        {
            section.Report(name, "It applies only to a route with Renditions.");
        }

        return settings;
    }

    private static RenditionSettings? ReadRendition(Section section)
    {
        var key = section.Required("Key", KeyTemplate.Parse, "Give a template, such as \"thumb/{$stem}.webp\".");
        var (width, height) = (Optional("Width", LongestSide), Optional("Height", LongestSide));
        var fit = section.Choice("Fit", Fit.Inside, ("inside", Fit.Inside), ("cover", Fit.Cover));
        var (quality, enlarge) = (Optional("Quality", 100), section.Flag("Enlarge") ?? false);
        var format = section.Choice("Format", Array.Find(Formats, known => key?.ToString().EndsWith($".{known.Item1}", StringComparison.OrdinalIgnoreCase) == true).Item2, Formats);
        if (fit == Fit.Cover && !(section.Has("Width") && section.Has("Height")))
        {
            section.Report("Fit", "'cover' needs both Width and Height.");
        }

        if (format is null && key is not null && !section.Has("Format"))
        {
            section.Report("Format", "It is required unless Key ends in .jpg, .png, .webp or .avif.");
        }

        return key is null || format is null ? null : new(key, new RenditionShape(width, height, fit, format.Value, quality, enlarge));

        int? Optional(string name, int most) => section.Integer(name, 0, 1, most) is > 0 and var value ? value : null;
    }
}
