using System.Globalization;

namespace Storage.Core.S3.Http;

/// <summary>Reads a <c>Content-Range</c> header such as <c>bytes 100-199/1000</c>, without allocating.</summary>
internal static class ContentRange
{
    private const string Unit = "bytes ";

    /// <summary>The range's first byte, or 0 if the header gives none.</summary>
    public static long Start(ReadOnlySpan<char> header)
    {
        var dash = header.IndexOf('-');
        if (dash <= Unit.Length)
        {
            return 0;
        }

        return ParseNumber(header[Unit.Length..dash]) ?? 0;
    }

    /// <summary>The size of the whole object, or null if the header gives none.</summary>
    public static long? TotalLength(ReadOnlySpan<char> header) => ParseNumber(header[(header.IndexOf('/') + 1)..]);

    private static long? ParseNumber(ReadOnlySpan<char> digits) =>
        long.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out var number) ? number : null;
}
