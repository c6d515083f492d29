using System.Buffers;

namespace TransferWorker.Images;

/// <summary>The tags of the first picture in a TIFF or BigTIFF.</summary>
internal readonly struct TiffDirectory
{
    private const int MostTags = 4096;

    private readonly ReadOnlySequence<byte> _entries;
    private readonly bool _isLittleEndian;
    private readonly int _wordSize;

    public TiffDirectory(ReadOnlySequence<byte> file)
    {
        _isLittleEndian = Number(file, 0, 1) == 'I';
        _wordSize = Number(file, 2, 2) == '+' ? 8 : 4;
        var countSize = _wordSize == 8 ? 8 : 2;
        var rest = file.Slice(Math.Min(Number(file, _wordSize, _wordSize), file.Length));
        var count = Math.Min(Number(rest, 0, countSize), MostTags);
        rest = rest.Slice(Math.Min(countSize, rest.Length));
        _entries = rest.Slice(0, Math.Min(count * EntrySize, rest.Length));
    }

    private int EntrySize => 4 + (2 * _wordSize);

    /// <summary>The value of a tag that holds one whole number, or null if it is absent.</summary>
    public int? Find(int tag)
    {
        for (var entry = _entries; entry.Length >= EntrySize; entry = entry.Slice(EntrySize))
        {
            if (Number(entry, 0, 2) == tag)
            {
                var size = Number(entry, 2, 2) switch { 1 or 6 => 1, 3 or 8 => 2, 16 or 17 => _wordSize, _ => 4 };
                return (int)Math.Min(Number(entry, 4 + _wordSize, size), int.MaxValue);
            }
        }

        return null;
    }

    // Zero beyond the end.
    private long Number(ReadOnlySequence<byte> bytes, int offset, int size)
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
            number = (number << 8) | digits[_isLittleEndian ? size - 1 - index : index];
        }

        return number & long.MaxValue;
    }
}
