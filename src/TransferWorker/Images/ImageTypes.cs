using System.Buffers.Binary;

namespace TransferWorker.Images;

/// <summary>Tells raster images from other files by their first bytes.</summary>
internal static class ImageTypes
{
    public const int HeadLength = 64;

    public const string Jpeg = "image/jpeg";
    public const string Png = "image/png";
    public const string Webp = "image/webp";
    public const string Gif = "image/gif";
    public const string Tiff = "image/tiff";
    public const string Avif = "image/avif";
    public const string Heic = "image/heic";
    public const string Heif = "image/heif";

    private static ReadOnlySpan<byte> JpegSignature => [0xFF, 0xD8, 0xFF];

    private static ReadOnlySpan<byte> PngSignature => [0x89, (byte)'P', (byte)'N', (byte)'G', 0x0D, 0x0A, 0x1A, 0x0A];

    private static ReadOnlySpan<byte> JxlCodestreamSignature => [0xFF, 0x0A];

    /// <summary>The media type, or null for what is no image. It also knows photo formats that cannot be rendered.</summary>
    public static string? Sniff(ReadOnlySpan<byte> head)
    {
        head = head[..Math.Min(head.Length, HeadLength)];
        return head switch
        {
            _ when head.StartsWith(JpegSignature) => Jpeg,
            _ when head.StartsWith(PngSignature) => Png,

            // The other signatures are short or are words, so a text could start with one. Unlike a header, it has no small bytes.
            _ when !head.ContainsAnyInRange((byte)0, (byte)8) => null,
            _ when Has(head, 0, "GIF87a"u8) || Has(head, 0, "GIF89a"u8) => Gif,
            _ when Has(head, 0, "RIFF"u8) && Has(head, 8, "WEBPVP8"u8) => Webp,
            _ when Has(head, 4, "ftyp"u8) => ByBrand(head),
            _ when Has(head, 0, "II*\0"u8) && Has(head, 8, "CR\x02"u8) => "image/x-canon-cr2",
            _ when IsTiff(head) || IsBigTiff(head) => Tiff,
            _ when Has(head, 0, "IIRO\x08\0"u8) => "image/x-olympus-orf",
            _ when Has(head, 0, "IIU\0\x18\0"u8) => "image/x-panasonic-rw2",
            _ when Has(head, 0, "FUJIFILMCCD-RAW "u8) => "image/x-fuji-raf",
            _ when Has(head, 0, "8BPS\0"u8) => "image/vnd.adobe.photoshop",
            _ when Has(head, 0, "\0\0\0\fjP  "u8) => "image/jp2",
            _ when Has(head, 0, "\0\0\0\fJXL "u8) || head.StartsWith(JxlCodestreamSignature) => "image/jxl",
            _ when IsBmp(head) => "image/bmp",
            _ => null,
        };
    }

    /// <summary>Whether libvips can read the header of such a file. Decoding it may take a codec that it lacks.</summary>
    public static bool HasLoader(string? type) => type is Jpeg or Png or Webp or Gif or Tiff or Avif or Heic or Heif;

    public static bool NeedsHevc(string type) => type is Heic or Heif;

    private static bool IsTiff(ReadOnlySpan<byte> head) => Has(head, 0, "II*\0"u8) || Has(head, 0, "MM\0*"u8);

    private static bool IsBigTiff(ReadOnlySpan<byte> head) => Has(head, 0, "II+\0\x08\0"u8) || Has(head, 0, "MM\0+\0\x08"u8);

    private static bool IsBmp(ReadOnlySpan<byte> head)
    {
        if (!Has(head, 0, "BM"u8) || head.Length < 18)
        {
            return false;
        }

        // Each version of the format has a header of its own size.
        var headerSize = BinaryPrimitives.ReadInt32LittleEndian(head[14..]);
        return headerSize is 12 or 40 or 52 or 56 or 64 or 108 or 124;
    }

    // Videos share this container. A generic brand may come first, and the one that names the codec later.
    private static string? ByBrand(ReadOnlySpan<byte> head)
    {
        var boxLength = Math.Min(BinaryPrimitives.ReadUInt32BigEndian(head), (uint)head.Length);
        var box = head[..(int)boxLength];
        if (HasBrand(box, "avif"u8) || HasBrand(box, "avis"u8))
        {
            return Avif;
        }

        if (HasBrand(box, "heic"u8) || HasBrand(box, "heix"u8))
        {
            return Heic;
        }

        if (HasBrand(box, "mif1"u8) || HasBrand(box, "msf1"u8))
        {
            return Heif;
        }

        return HasBrand(box, "crx "u8) ? "image/x-canon-cr3" : null;
    }

    private static bool HasBrand(ReadOnlySpan<byte> box, ReadOnlySpan<byte> brand)
    {
        for (var offset = 8; offset < box.Length; offset += 4)
        {
            if (Has(box, offset, brand))
            {
                return true;
            }
        }

        return false;
    }

    private static bool Has(ReadOnlySpan<byte> head, int offset, ReadOnlySpan<byte> bytes) =>
        offset <= head.Length && head[offset..].StartsWith(bytes);
}
