using System.Buffers;
using System.Buffers.Binary;

namespace TransferWorker.Images;

/// <summary>Walks a PNG's chunks, to learn what decoding it takes.</summary>
internal static class PngStructure
{
    private const int SignatureSize = 8;
    private const int ChunkHeaderSize = 8;
    private const int ChecksumSize = 4;
    private const int ImageHeaderSize = 13;
    private const long MaxDeflateRatio = 1032;
    private const long MaxInflatedChunkSize = 8_000_000;

    public static ImageFile Measure(ImageFile file)
    {
        var reader = new SequenceReader<byte>(file.Bytes);
        Span<byte> start = stackalloc byte[SignatureSize + ChunkHeaderSize + ImageHeaderSize];
        if (!reader.TryCopyTo(start))
        {
            return file;
        }

        var bitDepth = start[24];
        var colourType = start[25];
        var isInterlaced = start[28] != 0;

        var metadataBytes = 0L;
        var hasTransparency = false;
        Span<byte> chunkHeader = stackalloc byte[ChunkHeaderSize];
        reader.Advance(SignatureSize);
        while (reader.TryCopyTo(chunkHeader))
        {
            long dataLength = BinaryPrimitives.ReadUInt32BigEndian(chunkHeader);
            var length = Math.Min(ChunkHeaderSize + dataLength + ChecksumSize, reader.Remaining);
            var name = chunkHeader[4..];
            hasTransparency |= name.SequenceEqual("tRNS"u8);
            if (IsCompressed(name, reader))
            {
                var inflatedLength = Math.Min(length * MaxDeflateRatio, MaxInflatedChunkSize);
                metadataBytes += Math.Max(length, inflatedLength);
            }
            else if (!name.SequenceEqual("IDAT"u8) && !name.SequenceEqual("fdAT"u8))
            {
                metadataBytes += length;
            }

            reader.Advance(length);
        }

        var bands = BandsOf(colourType) + (hasTransparency ? 1 : 0);
        var bytesPerPixel = bands * Math.Max(1, bitDepth / 8);
        return file with { HeaderBytes = 2 * metadataBytes, HeldBytesPerPixel = isInterlaced ? bytesPerPixel : 0 };
    }

    private static int BandsOf(byte colourType) => colourType switch
    {
        0 => 1, // Grey
        4 => 2, // Grey and alpha
        6 => 4, // RGBA
        _ => 3, // RGB, or a palette
    };

    private static bool IsCompressed(ReadOnlySpan<byte> name, SequenceReader<byte> chunk)
    {
        if (!name.SequenceEqual("iTXt"u8))
        {
            return name.SequenceEqual("zTXt"u8) || name.SequenceEqual("iCCP"u8);
        }

        // The flag follows the keyword, which ends in a zero.
        chunk.Advance(ChunkHeaderSize);
        return chunk.TryAdvanceTo(0) && chunk.TryPeek(out var flag) && flag != 0;
    }
}
