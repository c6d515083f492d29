using System.Buffers;

namespace TransferWorker.Images;

/// <summary>The tags of the first picture in a TIFF or BigTIFF.</summary>
internal readonly struct TiffDirectory
{
    private const int MaxTags = 4096;

    private readonly ReadOnlySequence<byte> _file;
    private readonly ReadOnlySequence<byte> _entries;
    private readonly bool _isLittleEndian;
    private readonly int _wordSize;

    public TiffDirectory(ReadOnlySequence<byte> file)
    {
        _file = file;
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

    /// <summary>One of the whole numbers that a tag holds, or null if it is absent.</summary>
    public int? Find(int tag, int index = 0)
    {
        var entry = FindEntry(tag);
        var count = ReadNumber(entry, 4, _wordSize);
        if (index >= count)
        {
            return null;
        }

        // Values that do not fit the entry's last word lie where that word points.
        var size = SizeOf(ReadNumber(entry, 2, 2));
        var values = entry.Slice(4 + _wordSize);
        if (count > _wordSize / size)
        {
            values = _file.Slice(Math.Min(ReadNumber(values, 0, _wordSize), _file.Length));
        }

        return (int)Math.Min(ReadNumber(values, index * size, size), int.MaxValue);
    }

    /// <summary>How many values a tag holds.</summary>
    public int Count(int tag) => (int)Math.Min(ReadNumber(FindEntry(tag), 4, _wordSize), int.MaxValue);

    // Empty if there is none.
    private ReadOnlySequence<byte> FindEntry(int tag)
    {
        for (var entry = _entries; entry.Length >= EntrySize; entry = entry.Slice(EntrySize))
        {
            if (ReadNumber(entry, 0, 2) == tag)
            {
                return entry;
            }
        }

        return ReadOnlySequence<byte>.Empty;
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
