namespace TransferWorker.Images;

internal enum Fit
{
    /// <summary>The whole picture, within the box.</summary>
    Inside,

    /// <summary>The whole box, cropped from the picture's centre.</summary>
    Cover,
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
    public string MediaType { get; } = $"image/{Format.ToString().ToLowerInvariant()}";
}
