namespace TransferWorker.Images;

internal enum Fit
{
    /// <summary>The whole picture, within the box.</summary>
    Inside,

    /// <summary>The whole box, cropped from the picture.</summary>
    Cover,
}

/// <summary>The part of a picture that a crop keeps.</summary>
internal enum Focus
{
    Centre,

    /// <summary>Where libvips finds the most edges, saturated colour and skin.</summary>
    Attention,
}

internal enum ImageFormat
{
    Jpeg,
    Png,
    Webp,
    Avif,
}

/// <summary>
/// What a rendition looks like. A side that is null follows from the other, and a null quality is the format's default.
/// </summary>
internal sealed record RenditionShape(int? Width, int? Height, Fit Fit, ImageFormat Format, int? Quality, bool Enlarge)
{
    public Focus Focus { get; init; }

    public string MediaType { get; } = $"image/{Format.ToString().ToLowerInvariant()}";
}
