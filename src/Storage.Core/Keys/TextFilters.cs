using System.Buffers;
using System.Globalization;
using System.Text;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>The filters that rewrite a value. Each works in place on the text from <c>start</c> to the end.</summary>
internal static class TextFilters
{
    // What each ASCII character becomes in a token, or 0.
    private static readonly char[] InToken =
        [.. Enumerable.Range(0, 128).Select(code => (char)code).Select(letter => letter is ' ' or '_' ? '_' : char.IsAsciiLetterOrDigit(letter) ? char.ToLowerInvariant(letter) : default)];

    public static void Lower(Span<char> value)
    {
        Ascii.ToLowerInPlace(value, out var done);

        // Simple case mapping never changes a character's UTF-16 length.
        for (value = value[done..]; !value.IsEmpty; value = value[done..])
        {
            if (Rune.DecodeFromUtf16(value, out var rune, out done) == OperationStatus.Done)
            {
                Rune.ToLowerInvariant(rune).EncodeToUtf16(value);
            }
        }
    }

    public static void Slug(ref TextBuilder text, int start)
    {
        var value = text.Text[start..];
        var written = 0;
        var inRun = false;
        for (var read = 0; read < value.Length;)
        {
            Rune.DecodeFromUtf16(value[read..], out var rune, out var used);
            read += used;
            var isKept = Rune.IsLetterOrDigit(rune) || (written > 0 && !inRun && IsMark(rune));
            if (isKept)
            {
                written += Rune.ToLowerInvariant(rune).EncodeToUtf16(value[written..]);
            }
            else if (!inRun)
            {
                value[written++] = '-';
            }

            inRun = !isKept;
        }

        text.Length = start + written;
    }

    public static void Token(ref TextBuilder text, int start)
    {
        var value = text.Text[start..];
        var (map, isValid) = (InToken, !value.IsEmpty);
        foreach (ref var letter in value)
        {
            letter = letter < map.Length ? map[letter] : default;
            isValid &= letter != default;
        }

        if (!isValid)
        {
            text.Length = start;
            text.Append(value.IsEmpty ? "unknown" : "invalid");
        }
    }

    // Accents and Indic vowel signs are part of the letter before them.
    private static bool IsMark(Rune rune) =>
        Rune.GetUnicodeCategory(rune) is UnicodeCategory.NonSpacingMark or UnicodeCategory.SpacingCombiningMark;
}
