using System.Numerics;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>A row's values. Each ends at its entry in <paramref name="ends"/>, and the next starts one byte later.</summary>
internal readonly ref struct Cells(ReadOnlySpan<byte> text, ReadOnlySpan<int> ends)
{
    private readonly ReadOnlySpan<byte> _text = text;
    private readonly ReadOnlySpan<int> _ends = ends;

    /// <summary>Empty for "-", and for position -1. CloudFront encodes every quote, so those around a value are a spreadsheet's.</summary>
    public ReadOnlySpan<byte> this[int position] => position < 0 ? default : _text[(position == 0 ? 0 : _ends[position - 1] + 1).._ends[position]] switch
    {
        [(byte)'-'] or [(byte)'"', (byte)'-', (byte)'"'] => default,
        [(byte)'"', .. var quoted, (byte)'"'] => quoted,
        var plain => plain,
    };

    /// <summary>Finds where a line's values end, and returns how many there are. It stops once <paramref name="ends"/> is nearly full.</summary>
    public static int Split(ReadOnlySpan<byte> line, byte delimiter, Span<int> ends)
    {
        var (count, at, room) = (0, 0, ends.Length - Vector256<byte>.Count - 1);
        if (delimiter == '\t')
        {
            // Values are too short for a search for each delimiter to pay.
            for (var tabs = Vector256.Create(delimiter); at <= line.Length - Vector256<byte>.Count && count < room; at += Vector256<byte>.Count)
            {
                var found = Vector256.Equals(Vector256.LoadUnsafe(ref MemoryMarshal.GetReference(line), (nuint)at), tabs).ExtractMostSignificantBits();
                for (; found != 0; found &= found - 1)
                {
                    ends[count++] = at + BitOperations.TrailingZeroCount(found);
                }
            }
        }

        // Other delimiters may stand inside quotes.
        for (var isQuoted = false; at < line.Length && count < room; at++)
        {
            isQuoted ^= line[at] == '"' && delimiter != '\t';
            if (line[at] == delimiter && !isQuoted)
            {
                ends[count++] = at;
            }
        }

        ends[count++] = line.Length;
        return count;
    }
}
