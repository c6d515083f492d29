using System.Numerics;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>A row's values. Each ends at its entry in <paramref name="ends"/>, and the next starts one byte later.</summary>
internal readonly ref struct Cells(ReadOnlySpan<byte> text, ReadOnlySpan<int> ends)
{
    private readonly ReadOnlySpan<byte> _text = text;
    private readonly ReadOnlySpan<int> _ends = ends;

    /// <summary>Empty for "-", and for position -1.</summary>
    public ReadOnlySpan<byte> this[int position]
    {
        get
        {
            if (position < 0)
            {
                return default;
            }

            var start = position == 0 ? 0 : _ends[position - 1] + 1;
            var value = _text[start.._ends[position]];

            // CloudFront encodes every quote, so those around a value were added by a spreadsheet.
            if (value.Length >= 2 && value[0] == '"' && value[^1] == '"')
            {
                value = value[1..^1];
            }

            var isAbsent = value.Length == 1 && value[0] == '-';
            return isAbsent ? default : value;
        }
    }

    /// <summary>
    /// Finds where a line's values end, and returns how many there are. It stops once <paramref name="ends"/> is nearly full.
    /// </summary>
    public static int Split(ReadOnlySpan<byte> line, byte delimiter, Span<int> ends)
    {
        // Leaves room for a vector full of delimiters, and for the last value.
        var maxCount = ends.Length - Vector256<byte>.Count - 1;
        var count = 0;
        var offset = 0;
        if (delimiter == '\t')
        {
            // Values are too short for one IndexOf each to pay, so this finds all the tabs in 32 bytes at once.
            var tabs = Vector256.Create(delimiter);
            while (offset <= line.Length - Vector256<byte>.Count && count < maxCount)
            {
                var bytes = Vector256.LoadUnsafe(ref MemoryMarshal.GetReference(line), (nuint)offset);
                var matches = Vector256.Equals(bytes, tabs).ExtractMostSignificantBits();
                while (matches != 0)
                {
                    ends[count] = offset + BitOperations.TrailingZeroCount(matches);
                    count++;

                    // Clears the lowest set bit.
                    matches &= matches - 1;
                }

                offset += Vector256<byte>.Count;
            }
        }

        // Any delimiter but a tab may stand inside quotes.
        var isQuoted = false;
        while (offset < line.Length && count < maxCount)
        {
            if (line[offset] == '"' && delimiter != '\t')
            {
                isQuoted = !isQuoted;
            }
            else if (line[offset] == delimiter && !isQuoted)
            {
                ends[count] = offset;
                count++;
            }

            offset++;
        }

        ends[count] = line.Length;
        return count + 1;
    }
}
