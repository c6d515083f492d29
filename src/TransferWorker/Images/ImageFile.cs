using System.Buffers;

namespace TransferWorker.Images;

/// <summary>An original, and what its structure says about the memory that decoding it takes, where libvips does not.</summary>
internal sealed record ImageFile(ReadOnlySequence<byte> Bytes, string MediaType)
{
    /// <summary>What merely opening the file may take: its metadata, or a copy of it.</summary>
    public long HeaderBytes { get; init; }

    /// <summary>For a progressive JPEG, an interlaced PNG or a lossless WebP: what the decoder keeps for every pixel, however small the result.</summary>
    public double HeldBytesPerPixel { get; init; }

    /// <summary>The strip or tile that a TIFF is decoded by. A width of zero is the picture's.</summary>
    public Extent Piece { get; init; }

    public static ImageFile Read(ReadOnlySequence<byte> bytes)
    {
        Span<byte> head = stackalloc byte[(int)Math.Min(bytes.Length, ImageTypes.HeadLength)];
        bytes.Slice(0, head.Length).CopyTo(head);
        var file = new ImageFile(bytes, ImageTypes.Sniff(head) ?? throw ImageFailures.NoImage());
        return file.MediaType switch
        {
            ImageTypes.Jpeg => FileStructure.OfJpeg(file),
            ImageTypes.Png => FileStructure.OfPng(file),
            ImageTypes.Webp => FileStructure.OfWebp(file),
            ImageTypes.Tiff => FileStructure.OfTiff(file),
            ImageTypes.Gif or ImageTypes.Avif => file with { HeaderBytes = 2 * bytes.Length },
            _ => throw ImageFailures.UnsupportedType(file.MediaType),
        };
    }
}
