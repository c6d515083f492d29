using System.Buffers;

namespace TransferWorker.Images;

/// <summary>Reads a HEIC's codec settings, to learn what decoding it takes.</summary>
internal static class HeicStructure
{
    private const int BoxHeaderSize = 8;
    private const int ChromaFormatOffset = 16;
    private const int Chroma420 = 1;

    public static ImageFile Measure(ImageFile file) => file with
    {
        HeaderBytes = 2 * file.Bytes.Length,
        HasFineChroma = HasFineChroma(FindMeta(file.Bytes)),
    };

    // All of the file if its boxes make no sense, which errs towards more memory.
    private static ReadOnlySequence<byte> FindMeta(ReadOnlySequence<byte> bytes)
    {
        var reader = new SequenceReader<byte>(bytes);
        while (reader.TryReadBigEndian(out int size) && size >= BoxHeaderSize && size - sizeof(int) <= reader.Remaining)
        {
            if (reader.IsNext("meta"u8))
            {
                return reader.UnreadSequence.Slice(0, size - sizeof(int));
            }

            reader.Advance(size - sizeof(int));
        }

        return bytes;
    }

    // The picture, its thumbnail and its alpha each have an hvcC box. The finest counts.
    private static bool HasFineChroma(ReadOnlySequence<byte> meta)
    {
        var reader = new SequenceReader<byte>(meta);
        while (reader.TryReadTo(out ReadOnlySequence<byte> _, "hvcC"u8))
        {
            if (reader.TryPeek(ChromaFormatOffset, out var format) && (format & 3) > Chroma420)
            {
                return true;
            }
        }

        return false;
    }
}
