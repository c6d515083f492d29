using System.Buffers;

namespace Storage.Common;

/// <summary>Character sets to search by.</summary>
/// <remarks>The <c>InRange</c> span methods would do, but they box until the JIT has optimised them.</remarks>
internal static class Characters
{
    public static readonly SearchValues<char> PrintableAscii = Where(character => character is >= ' ' and <= '~');
    public static readonly SearchValues<char> Control = Where(char.IsControl);

    /// <summary>The Latin-1 characters that pass a test.</summary>
    public static SearchValues<char> Where(Func<char, bool> isIncluded) =>
        SearchValues.Create([.. Enumerable.Range(0, 256).Select(code => (char)code).Where(isIncluded)]);
}
