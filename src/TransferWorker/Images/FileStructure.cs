using System.Buffers;
using System.Buffers.Binary;

namespace TransferWorker.Images;

/// <summary>Walks the segments, chunks or tags of a file. Where they make no sense it stops, and leaves the verdict to the decoder.</summary>
internal static class FileStructure
{
    // Metadata is held by the decoder, and again by libvips, once as it came and once parsed.
    private const int MetadataCopies = 3;

    public static ImageFile OfJpeg(ImageFile file)
    {
        const byte StartOfScan = 0xDA;
        var reader = new SequenceReader<byte>(file.Bytes);
        var (components, samplesPerPixel, isProgressive) = (0, 0.0, false);
        Span<byte> frame = stackalloc byte[6 + (4 * 3)];
        while (reader.TryAdvanceTo(0xFF) && reader.AdvancePast(0xFF) >= 0 && reader.TryRead(out var marker))
        {
            // These have no length.
            if (marker is 0x00 or 0x01 or (>= 0xD0 and <= 0xD9))
            {
                continue;
            }

            if (!reader.TryReadBigEndian(out short length) || (ushort)length - 2 > reader.Remaining)
            {
                break;
            }

            if (marker == StartOfScan)
            {
                // A file with a scan for each component is decoded like a progressive one: all coefficients, of two bytes each, are kept.
                var hasManyScans = isProgressive || (reader.TryPeek(out var inScan) && inScan < components);
                file = file with { HeldBytesPerPixel = hasManyScans ? 2 * samplesPerPixel : 0 };
                break;
            }

            if (marker is >= 0xC0 and <= 0xCF and not (0xC4 or 0xC8 or 0xCC) && reader.TryCopyTo(frame))
            {
                (components, isProgressive) = (Math.Min((int)frame[5], 4), (marker & 3) == 2);
                samplesPerPixel = SamplesPerPixel(frame.Slice(6, components * 3));
            }

            reader.Advance(Math.Max(0, (ushort)length - 2));
        }

        return file with { HeaderBytes = MetadataCopies * reader.Consumed };
    }

    public static ImageFile OfPng(ImageFile file)
    {
        const long MostInflation = 1032, LargestInflatedChunk = 8_000_000;
        var reader = new SequenceReader<byte>(file.Bytes);
        Span<byte> start = stackalloc byte[8 + 8 + 13];
        if (!reader.TryCopyTo(start))
        {
            return file;
        }

        var (depth, colourType, isInterlaced) = (start[24], start[25], start[28] != 0);
        var (metadata, hasTransparency) = (0L, false);
        Span<byte> chunk = stackalloc byte[8];
        for (reader.Advance(8); reader.TryCopyTo(chunk);)
        {
            var length = Math.Min(BinaryPrimitives.ReadUInt32BigEndian(chunk) + 12L, reader.Remaining);
            var name = chunk[4..];
            hasTransparency |= name.SequenceEqual("tRNS"u8);
            if (name.SequenceEqual("zTXt"u8) || name.SequenceEqual("iCCP"u8) || (name.SequenceEqual("iTXt"u8) && IsCompressedText(reader)))
            {
                metadata += Math.Max(length, Math.Min(length * MostInflation, LargestInflatedChunk));
            }
            else if (!name.SequenceEqual("IDAT"u8) && !name.SequenceEqual("fdAT"u8))
            {
                metadata += length;
            }

            reader.Advance(length);
        }

        var bands = colourType switch { 0 => 1, 4 => 2, 6 => 4, _ => 3 } + (hasTransparency ? 1 : 0);
        return file with { HeaderBytes = 2 * metadata, HeldBytesPerPixel = isInterlaced ? bands * Math.Max(1, depth / 8) : 0 };
    }

    public static ImageFile OfWebp(ImageFile file)
    {
        var reader = new SequenceReader<byte>(file.Bytes);
        var (metadata, isPlainLossy) = (0L, true);
        Span<byte> chunk = stackalloc byte[8];
        for (reader.Advance(12); reader.TryCopyTo(chunk);)
        {
            var length = Math.Min((BinaryPrimitives.ReadUInt32LittleEndian(chunk[4..]) + 9L) & ~1, reader.Remaining);
            if (chunk.StartsWith("VP8L"u8) || chunk.StartsWith("ALPH"u8) || chunk.StartsWith("ANMF"u8))
            {
                isPlainLossy = false;
            }
            else if (!chunk.StartsWith("VP8 "u8))
            {
                metadata += length;
            }

            reader.Advance(length);
        }

        return file with { HeaderBytes = file.Bytes.Length + (MetadataCopies * metadata), HeldBytesPerPixel = isPlainLossy ? 0 : 5 };
    }

    public static ImageFile OfTiff(ImageFile file)
    {
        const int SubfileType = 254, Compression = 259, RowsPerStrip = 278, PlanarConfiguration = 284, TileWidth = 322, TileLength = 323, DngVersion = 50706;
        var tiff = new TiffDirectory(file.Bytes);
        if (tiff.Find(DngVersion) is not null || tiff.Find(SubfileType) % 2 == 1)
        {
            // Its first picture is only a small preview.
            throw ImageFailures.UnsupportedType("a camera's raw format");
        }

        // libtiff cuts one long strip of plain pixels into short ones.
        var rows = tiff.Find(RowsPerStrip) is > 0 and var declared ? declared : int.MaxValue;
        var isPlain = tiff.Find(Compression) is null or 1 && tiff.Find(PlanarConfiguration) is null or 1;
        var piece = tiff.Find(TileWidth) is { } width ? new Extent(width, tiff.Find(TileLength) ?? width) : new Extent(0, isPlain ? Math.Min(rows, 128) : rows);

        // Tags may take any part of the file, and the rest is read a strip at a time.
        return file with { HeaderBytes = file.Bytes.Length, Piece = piece };
    }

    private static double SamplesPerPixel(ReadOnlySpan<byte> components)
    {
        var (samples, widest, tallest) = (0, 1, 1);
        for (var offset = 1; offset < components.Length; offset += 3)
        {
            var (across, down) = (components[offset] >> 4, components[offset] & 0xF);
            (samples, widest, tallest) = (samples + (across * down), Math.Max(widest, across), Math.Max(tallest, down));
        }

        return (double)samples / (widest * tallest);
    }

    // The flag follows the keyword.
    private static bool IsCompressedText(SequenceReader<byte> chunk)
    {
        chunk.Advance(8);
        return chunk.TryAdvanceTo(0) && chunk.TryPeek(out var flag) && flag != 0;
    }
}
