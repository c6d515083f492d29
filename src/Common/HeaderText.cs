using System.Buffers;
using System.Diagnostics.CodeAnalysis;

namespace Storage.Common;

/// <summary>Keeps callers' text from breaking out of a header.</summary>
internal static class HeaderText
{
    private static readonly SearchValues<char> NameCharacters =
        SearchValues.Create("!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

    private static readonly SearchValues<char> Unescaped = Characters.Where(character => character is >= ' ' and <= '~' and not '%');

    public static bool IsName(ReadOnlySpan<char> name) => !name.IsEmpty && !name.ContainsAnyExcept(NameCharacters);

    public static bool IsValue(ReadOnlySpan<char> value) => !value.ContainsAnyExcept(Characters.PrintableAscii);

    /// <summary>Returns the value, or throws if a header cannot hold it.</summary>
    [return: NotNullIfNotNull(nameof(value))]
    public static string? Checked(string? value, string what)
    {
        if (!IsValue(value))
        {
            throw new ArgumentException($"{what} may hold only printable ASCII characters.");
        }

        return value;
    }

    /// <summary>Percent-encodes what a header would refuse or, like outer spaces, lose.</summary>
    public static string Escape(string value)
    {
        var inner = value.AsSpan().Trim(' ');
        if (inner.Length == value.Length && !inner.ContainsAnyExcept(Unescaped))
        {
            return value;
        }

        var text = new TextBuilder(stackalloc char[512]);
        var leading = value.Length - value.AsSpan().TrimStart(' ').Length;
        AppendSpaces(ref text, leading);
        text.AppendEscaped(inner, Unescaped);
        AppendSpaces(ref text, value.Length - leading - inner.Length);
        var escaped = text.ToString();
        text.Dispose();
        return escaped;
    }

    private static void AppendSpaces(ref TextBuilder text, int count)
    {
        for (var i = 0; i < count; i++)
        {
            text.Append("%20");
        }
    }
}
