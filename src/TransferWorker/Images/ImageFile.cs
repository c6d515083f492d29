using System.Buffers;

namespace TransferWorker.Images;

/// <summary>An original, and what its structure says about the memory that decoding it takes, where libvips does not.</summary>
internal sealed record ImageFile(ReadOnlySequence<byte> Bytes, string MediaType)
{
    /// <summary>Metadata is held by the decoder, and again by libvips, once as it came and once parsed.</summary>
    public const int MetadataCopies = 3;

    /// <summary>What merely opening the file may take: its metadata, or a copy of it.</summary>
    public long HeaderBytes { get; init; }

    /// <summary>
    /// For a progressive JPEG, an interlaced PNG or a lossless WebP: what the decoder keeps for every pixel, however small the result.
    /// </summary>
    public double HeldBytesPerPixel { get; init; }

    /// <summary>The strip or tile that a TIFF is decoded by. A width of zero is the picture's.</summary>
    public Extent Piece { get; init; }

    /// <summary>How many of a TIFF's channels follow those of its colour.</summary>
    public int ExtraChannels { get; init; }

    /// <summary>Which of the extra channels is transparency, if any. The others may be infrared, a spot colour or anything.</summary>
    public int? AlphaChannel { get; init; }

    /// <summary>Whether a HEIC has more colour samples than the 4:2:0 of a phone.</summary>
    public bool HasFineChroma { get; init; }

    public bool HasRareCompression { get; init; }

    public Patch[] Patches { get; init; } = [];

    /// <summary>Where the structure makes no sense, this stops reading and leaves the verdict to the decoder.</summary>
    public static ImageFile Read(ReadOnlySequence<byte> bytes)
    {
        Span<byte> head = stackalloc byte[(int)Math.Min(bytes.Length, ImageTypes.HeadLength)];
        bytes.Slice(0, head.Length).CopyTo(head);
        var mediaType = ImageTypes.Sniff(head) ?? throw ImageFailures.NoImage();
        var file = new ImageFile(bytes, mediaType);
        return file.MediaType switch
        {
            ImageTypes.Jpeg => JpegStructure.Measure(file),
            ImageTypes.Png => PngStructure.Measure(file),
            ImageTypes.Webp => WebpStructure.Measure(file),
            ImageTypes.Tiff => TiffStructure.Measure(file),
            ImageTypes.Heic or ImageTypes.Heif => HeicStructure.Measure(file),
            ImageTypes.Gif or ImageTypes.Avif => file with { HeaderBytes = 2 * bytes.Length },
            _ => throw ImageFailures.UnsupportedType(file.MediaType),
        };
    }
}
