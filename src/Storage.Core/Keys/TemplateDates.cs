using System.Globalization;

namespace Storage.Core.Keys;

/// <summary>Reads the dates producers send. The machine's clock, culture and time zone play no part.</summary>
internal static class TemplateDates
{
    public const DateTimeStyles AsUtc = DateTimeStyles.AssumeUniversal | DateTimeStyles.AdjustToUniversal;

    public static bool TryParse(ReadOnlySpan<char> text, out DateTime utc)
    {
        text = text.Trim();
        return IsoDates.TryParse(text, out utc) || NumericDates.TryParse(text, out utc) || PrintedDates.TryParse(text, out utc);
    }

    /// <summary>Reads a placeholder's value in the form that its <c>|from</c> names, if it has one.</summary>
    public static bool TryParse(ReadOnlySpan<char> text, Placeholder placeholder, out DateTime utc)
    {
        if (placeholder.FromTicksPerUnit is { } ticksPerUnit)
        {
            return NumericDates.TryParseEpoch(text, ticksPerUnit, out utc);
        }

        if (placeholder.FromFormat is { } format)
        {
            return DateTime.TryParseExact(text.Trim(), format, CultureInfo.InvariantCulture, AsUtc, out utc);
        }

        return TryParse(text, out utc);
    }
}
