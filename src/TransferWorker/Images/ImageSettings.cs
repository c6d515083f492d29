using Storage.Core.Keys;
using TransferWorker.Configuration;

namespace TransferWorker.Images;

internal sealed record RenditionSettings(string Name, KeyTemplate Key, RenditionShape Shape);

/// <summary>The settings of a route that makes renditions.</summary>
internal sealed record ImageSettings(IReadOnlyList<RenditionSettings> Renditions, long MaxPixels, bool StoresNonImages)
{
    private const int MaxRenditions = 32;
    private const int MaxDimension = 16_383;

    // Room for the 108 megapixels of a phone, whose sensors differ a little.
    private const int DefaultMaxPixels = 120_000_000;

    private static readonly string[] SettingsThatNeedRenditions = ["MaxPixels", "NonImages"];

    private static readonly (string, Focus)[] Focuses = [("centre", Focus.Centre), ("center", Focus.Centre), ("attention", Focus.Attention)];

    private static readonly (string Name, ImageFormat? Format)[] Formats =
    [
        ("jpeg", ImageFormat.Jpeg),
        ("jpg", ImageFormat.Jpeg),
        ("png", ImageFormat.Png),
        ("webp", ImageFormat.Webp),
        ("avif", ImageFormat.Avif),
    ];

    public static ImageSettings None { get; } = new([], MaxPixels: 0, StoresNonImages: true);

    /// <summary>False with <c>Original: none</c>.</summary>
    public bool StoresOriginal { get; init; } = true;

    public static ImageSettings Read(Section section)
    {
        var settings = new ImageSettings(
            section.Entries("Renditions", ReadRendition),
            section.Integer("MaxPixels", DefaultMaxPixels, 1, int.MaxValue),
            section.Choice("NonImages", false, ("fail", false), ("store", true)))
        {
            StoresOriginal = section.Choice("Original", true, ("store", true), ("none", false)),
        };
        if (!settings.StoresOriginal && !section.Has("Renditions"))
        {
            section.Report("Original", "With 'none' and no Renditions, the route would store nothing. Add Renditions, or remove Original.");
        }

        if (settings.Renditions.Count > MaxRenditions)
        {
            section.Report("Renditions", $"A route may have {MaxRenditions}.");
        }

        foreach (var name in SettingsThatNeedRenditions)
        {
            if (section.Has(name) && !section.Has("Renditions"))
            {
                section.Report(name, "It applies only to a route with Renditions.");
            }
        }

        return settings;
    }

    private static RenditionSettings? ReadRendition(Section section)
    {
        var key = section.Required("Key", KeyTemplate.Parse, "Give a template, such as \"thumb/{$stem}.webp\".");
        var width = ReadOptionalInteger(section, "Width", MaxDimension);
        var height = ReadOptionalInteger(section, "Height", MaxDimension);
        var fit = section.Choice("Fit", Fit.Inside, ("inside", Fit.Inside), ("cover", Fit.Cover));
        var focus = section.Choice("Focus", Focus.Centre, Focuses);
        var quality = ReadOptionalInteger(section, "Quality", 100);
        var enlarge = section.Flag("Enlarge") ?? false;
        var format = section.Choice("Format", key is null ? null : InferFormat(key), Formats);
        if (fit == Fit.Cover && !(section.Has("Width") && section.Has("Height")))
        {
            section.Report("Fit", "'cover' needs both Width and Height.");
        }

        if (fit != Fit.Cover && section.Has("Focus"))
        {
            section.Report("Focus", "It needs 'Fit: cover', as nothing else crops.");
        }

        if (format is null && key is not null && !section.Has("Format"))
        {
            section.Report("Format", "It is required unless Key ends in .jpg, .png, .webp or .avif.");
        }

        if (key is null || format is null)
        {
            return null;
        }

        var shape = new RenditionShape(width, height, fit, format.Value, quality, enlarge) { Focus = focus };
        return new RenditionSettings(section.Name, key, shape);
    }

    private static int? ReadOptionalInteger(Section section, string name, int max)
    {
        var value = section.Integer(name, fallback: 0, min: 1, max);
        return value > 0 ? value : null;
    }

    private static ImageFormat? InferFormat(KeyTemplate key)
    {
        var template = key.ToString();
        foreach (var (extension, format) in Formats)
        {
            if (template.EndsWith($".{extension}", StringComparison.OrdinalIgnoreCase))
            {
                return format;
            }
        }

        return null;
    }
}
