namespace TransferWorker.Images;

/// <summary>Reads a TIFF's tags, to learn what decoding it takes and what its channels mean.</summary>
internal static class TiffStructure
{
    private const int SubfileType = 254;
    private const int Compression = 259;
    private const int RowsPerStrip = 278;
    private const int PlanarConfiguration = 284;
    private const int TileWidth = 322;
    private const int TileLength = 323;
    private const int ExtraSamples = 338;
    private const int DngVersion = 50706;

    private const int MaxRowsPerPlainStrip = 128;
    private const int MaxExtraChannelsSearched = 64;

    public static ImageFile Measure(ImageFile file)
    {
        var tags = new TiffDirectory(file.Bytes);
        if (IsRaw(tags))
        {
            throw ImageFailures.RawFormat();
        }

        // Tags may take any part of the file, and the rest is read a strip at a time.
        return file with
        {
            HeaderBytes = file.Bytes.Length,
            Piece = TileOrStrip(tags),
            ExtraChannels = tags.Count(ExtraSamples),
            AlphaChannel = FindAlpha(tags),
            HasRareCompression = !IsCommon(tags.Find(Compression) ?? 1),
        };
    }

    /// <summary>Whether it is a camera's raw file, whose first picture is only a small preview.</summary>
    public static bool IsRaw(TiffDirectory tags)
    {
        var startsWithPreview = tags.Find(SubfileType) % 2 == 1;
        return startsWithPreview || tags.Find(DngVersion) is not null;
    }

    // None, the three of fax machines, LZW, JPEG, Deflate, PackBits, Deflate's older number, and WebP.
    private static bool IsCommon(int compression) => compression is (>= 1 and <= 5) or 7 or 8 or 32773 or 32946 or 50001;

    private static int? FindAlpha(TiffDirectory tags)
    {
        const int PremultipliedAlpha = 1;
        const int StraightAlpha = 2;
        var count = Math.Min(tags.Count(ExtraSamples), MaxExtraChannelsSearched);
        for (var index = 0; index < count; index++)
        {
            if (tags.Find(ExtraSamples, index) is PremultipliedAlpha or StraightAlpha)
            {
                return index;
            }
        }

        return null;
    }

    private static Extent TileOrStrip(TiffDirectory tags)
    {
        if (tags.Find(TileWidth) is { } width)
        {
            return new Extent(width, tags.Find(TileLength) ?? width);
        }

        var declaredRows = tags.Find(RowsPerStrip) ?? 0;
        var rows = declaredRows > 0 ? declaredRows : int.MaxValue;

        // libtiff cuts one long strip of plain pixels into short ones.
        var isUncompressed = tags.Find(Compression) is null or 1;
        var isInterleaved = tags.Find(PlanarConfiguration) is null or 1;
        return new Extent(0, isUncompressed && isInterleaved ? Math.Min(rows, MaxRowsPerPlainStrip) : rows);
    }
}
