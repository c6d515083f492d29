using System.Buffers;
using System.Globalization;
using System.Text;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>The filters that rewrite a value. Each works in place on the text from <c>start</c> to the end.</summary>
internal static class TextFilters
{
    // What each ASCII character becomes in a token, or 0.
    private static readonly char[] TokenCharacters = [.. Enumerable.Range(0, 128).Select(code => ToTokenCharacter((char)code))];

    public static void Lower(Span<char> value)
    {
        Ascii.ToLowerInPlace(value, out var asciiLength);
        var rest = value[asciiLength..];
        while (!rest.IsEmpty)
        {
            // Simple case mapping never changes a character's UTF-16 length.
            if (Rune.DecodeFromUtf16(rest, out var rune, out var used) == OperationStatus.Done)
            {
                Rune.ToLowerInvariant(rune).EncodeToUtf16(rest);
            }

            rest = rest[used..];
        }
    }

    public static void Slug(ref TextBuilder text, int start)
    {
        var value = text.Text[start..];
        var written = 0;
        var afterDash = false;
        var read = 0;
        while (read < value.Length)
        {
            Rune.DecodeFromUtf16(value[read..], out var rune, out var used);
            read += used;
            var isKept = Rune.IsLetterOrDigit(rune) || (written > 0 && !afterDash && IsMark(rune));
            if (isKept)
            {
                written += Rune.ToLowerInvariant(rune).EncodeToUtf16(value[written..]);
            }
            else if (!afterDash)
            {
                value[written] = '-';
                written++;
            }

            afterDash = !isKept;
        }

        text.Length = start + written;
    }

    public static void Trim(ref TextBuilder text, int start)
    {
        var trimmed = text.Text[start..].Trim(" \t\r\n\u00A0-_");
        trimmed.CopyTo(text.Text[start..]);
        text.Length = start + trimmed.Length;
    }

    public static void Token(ref TextBuilder text, int start)
    {
        var value = text.Text[start..];
        var map = TokenCharacters;
        var isValid = !value.IsEmpty;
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

    private static char ToTokenCharacter(char character)
    {
        if (character is ' ' or '_')
        {
            return '_';
        }

        return char.IsAsciiLetterOrDigit(character) ? char.ToLowerInvariant(character) : default;
    }

    // Accents and Indic vowel signs are part of the letter before them.
    private static bool IsMark(Rune rune) =>
        Rune.GetUnicodeCategory(rune) is UnicodeCategory.NonSpacingMark or UnicodeCategory.SpacingCombiningMark;
}
