using System.Buffers;

namespace TransferWorker.Images;

/// <summary>Walks a JPEG's segments up to its first scan, to learn what decoding it takes.</summary>
internal static class JpegStructure
{
    public const byte MarkerPrefix = 0xFF;
    public const byte StartOfScan = 0xDA;

    // A frame header has the precision, the height, the width, the number of components, and then the components.
    public const int ComponentCountOffset = 5;

    private const int ComponentsOffset = 6;
    private const int ComponentSize = 3;
    private const int MaxComponents = 4;

    public static ImageFile Measure(ImageFile file)
    {
        var reader = new SequenceReader<byte>(file.Bytes);
        var components = 0;
        var samplesPerPixel = 0.0;
        var isProgressive = false;
        Span<byte> frame = stackalloc byte[ComponentsOffset + (MaxComponents * ComponentSize)];
        while (TryReadMarker(ref reader, out var marker))
        {
            if (!HasSegment(marker))
            {
                continue;
            }

            if (!reader.TryReadBigEndian(out short lengthField))
            {
                break;
            }

            // The length field counts itself.
            var length = (ushort)lengthField - sizeof(ushort);
            if (length > reader.Remaining)
            {
                break;
            }

            if (marker == StartOfScan)
            {
                // A file with a scan for each component is decoded like a progressive one: all coefficients are kept, at two bytes each.
                var hasManyScans = isProgressive || (reader.TryPeek(out var componentsInScan) && componentsInScan < components);
                file = file with { HeldBytesPerPixel = hasManyScans ? 2 * samplesPerPixel : 0 };
                break;
            }

            if (IsStartOfFrame(marker) && reader.TryCopyTo(frame))
            {
                components = Math.Min((int)frame[ComponentCountOffset], MaxComponents);
                isProgressive = marker is 0xC2 or 0xC6 or 0xCA or 0xCE;
                samplesPerPixel = SamplesPerPixel(frame.Slice(ComponentsOffset, components * ComponentSize));
            }

            reader.Advance(Math.Max(0, length));
        }

        var patches = new JpegOddities(file.Bytes).FindPatches();
        return file with { HeaderBytes = ImageFile.MetadataCopies * reader.Consumed, Patches = patches };
    }

    public static bool TryReadMarker(ref SequenceReader<byte> reader, out byte marker)
    {
        if (!reader.TryAdvanceTo(MarkerPrefix))
        {
            marker = 0;
            return false;
        }

        // The prefix may be repeated, as padding.
        reader.AdvancePast(MarkerPrefix);
        return reader.TryRead(out marker);
    }

    public static bool HasSegment(byte marker) => marker is not (0x00 or 0x01 or (>= 0xD0 and <= 0xD9));

    public static bool IsStartOfFrame(byte marker) => marker is >= 0xC0 and <= 0xCF and not (0xC4 or 0xC8 or 0xCC);

    private static double SamplesPerPixel(ReadOnlySpan<byte> components)
    {
        var samples = 0;
        var maxHorizontal = 1;
        var maxVertical = 1;

        // A component's second byte holds its two sampling factors.
        for (var offset = 1; offset < components.Length; offset += ComponentSize)
        {
            var horizontal = components[offset] >> 4;
            var vertical = components[offset] & 0xF;
            samples += horizontal * vertical;
            maxHorizontal = Math.Max(maxHorizontal, horizontal);
            maxVertical = Math.Max(maxVertical, vertical);
        }

        return (double)samples / (maxHorizontal * maxVertical);
    }
}
