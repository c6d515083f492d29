using System.Buffers;

namespace TransferWorker.Images;

/// <summary>The tags of the first picture in a TIFF or BigTIFF.</summary>
internal readonly struct TiffDirectory
{
    private const int MaxTags = 4096;

    private readonly ReadOnlySequence<byte> _entries;
    private readonly bool _isLittleEndian;
    private readonly int _wordSize;

    public TiffDirectory(ReadOnlySequence<byte> file)
    {
        _isLittleEndian = ReadNumber(file, 0, 1) == 'I';
        var isBigTiff = ReadNumber(file, 2, 2) == '+';
        _wordSize = isBigTiff ? 8 : 4;

        // The header's second word points to the directory, which starts with the number of its entries.
        var directoryOffset = ReadNumber(file, offset: _wordSize, size: _wordSize);
        var rest = file.Slice(Math.Min(directoryOffset, file.Length));
        var countSize = isBigTiff ? 8 : 2;
        var count = Math.Min(ReadNumber(rest, 0, countSize), MaxTags);
        rest = rest.Slice(Math.Min(countSize, rest.Length));
        _entries = rest.Slice(0, Math.Min(count * EntrySize, rest.Length));
    }

    // Two bytes each for the tag and its type, then a word each for the count and the value.
    private int EntrySize => 4 + (2 * _wordSize);

    /// <summary>The value of a tag that holds one whole number, or null if it is absent.</summary>
    public int? Find(int tag)
    {
        for (var entry = _entries; entry.Length >= EntrySize; entry = entry.Slice(EntrySize))
        {
            if (ReadNumber(entry, 0, 2) == tag)
            {
                var type = ReadNumber(entry, 2, 2);
                var value = ReadNumber(entry, 4 + _wordSize, SizeOf(type));
                return (int)Math.Min(value, int.MaxValue);
            }
        }

        return null;
    }

    private int SizeOf(long type) => type switch
    {
        1 or 6 => 1, // BYTE, SBYTE
        3 or 8 => 2, // SHORT, SSHORT
        16 or 17 => _wordSize, // LONG8, SLONG8
        _ => 4,
    };

    // Zero beyond the end.
    private long ReadNumber(ReadOnlySequence<byte> bytes, int offset, int size)
    {
        if (offset + size > bytes.Length)
        {
            return 0;
        }

        Span<byte> digits = stackalloc byte[size];
        bytes.Slice(offset, size).CopyTo(digits);
        var number = 0L;
        for (var index = 0; index < size; index++)
        {
            var digit = _isLittleEndian ? digits[size - 1 - index] : digits[index];
            number = (number << 8) | digit;
        }

        return number & long.MaxValue;
    }
}
