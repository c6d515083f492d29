using System.Buffers;
using System.Buffers.Binary;

namespace TransferWorker.Images;

/// <summary>Walks a WebP's chunks, to learn what decoding it takes.</summary>
internal static class WebpStructure
{
    private const int FileHeaderSize = 12;
    private const int ChunkHeaderSize = 8;

    public static ImageFile Measure(ImageFile file)
    {
        var reader = new SequenceReader<byte>(file.Bytes);
        var metadataBytes = 0L;
        var isPlainLossy = true;
        Span<byte> chunkHeader = stackalloc byte[ChunkHeaderSize];
        reader.Advance(FileHeaderSize);
        while (reader.TryCopyTo(chunkHeader))
        {
            // A chunk is padded to an even length.
            long dataLength = BinaryPrimitives.ReadUInt32LittleEndian(chunkHeader[4..]);
            var length = Math.Min(ChunkHeaderSize + dataLength + (dataLength % 2), reader.Remaining);
            if (chunkHeader.StartsWith("VP8L"u8) || chunkHeader.StartsWith("ALPH"u8) || chunkHeader.StartsWith("ANMF"u8))
            {
                isPlainLossy = false;
            }
            else if (!chunkHeader.StartsWith("VP8 "u8))
            {
                metadataBytes += length;
            }

            reader.Advance(length);
        }

        return file with
        {
            HeaderBytes = file.Bytes.Length + (ImageFile.MetadataCopies * metadataBytes),
            HeldBytesPerPixel = isPlainLossy ? 0 : 5,
        };
    }
}
