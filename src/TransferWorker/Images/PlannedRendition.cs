namespace TransferWorker.Images;

/// <summary>A rendition's size, and that of the part of the master that it shows.</summary>
internal readonly record struct PlannedRendition(RenditionShape Shape, Extent Size, Extent Crop)
{
    // AVIF's scale is its own: 50 there looks about as good as 80 elsewhere.
    public int Quality => Shape.Quality ?? (Shape.Format == ImageFormat.Avif ? 50 : 80);

    /// <summary>
    /// Whether a JPEG gets Huffman tables of its own. They save a few percent, but hold the whole picture in memory once more.
    /// </summary>
    public bool OptimizesCoding => Size.Pixels <= 4_000_000;
}
