using System.Globalization;

namespace TransferWorker.Queues.Sqs.Tuned;

internal static class JsonText
{
    private const int EscapeLength = 6;

    /// <summary>A place shortly before the end of an unfinished JSON string that splits no escape and no character.</summary>
    public static int FindCut(ReadOnlySpan<byte> text)
    {
        var cut = Math.Max(text.Length - 1, 0);
        while (cut > 0 && IsContinuation(text[cut]))
        {
            cut--;
        }

        for (var at = cut - 1; at >= 0 && at > cut - EscapeLength; at--)
        {
            if (StartsEscape(text, at))
            {
                cut = at;
                break;
            }
        }

        return EndsInHighSurrogate(text[..cut]) ? cut - EscapeLength : cut;
    }

    private static bool IsContinuation(byte utf8) => (utf8 & 0xC0) == 0x80;

    // In a run of backslashes, every second one is itself escaped.
    private static bool StartsEscape(ReadOnlySpan<byte> text, int at)
    {
        var run = at - text[..(at + 1)].LastIndexOfAnyExcept((byte)'\\');
        return run % 2 == 1;
    }

    private static bool EndsInHighSurrogate(ReadOnlySpan<byte> text)
    {
        var at = text.Length - EscapeLength;
        return at >= 0
            && StartsEscape(text, at)
            && text[at + 1] == 'u'
            && ushort.TryParse(text[(at + 2)..], NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture, out var unit)
            && char.IsHighSurrogate((char)unit);
    }
}
