using System.Globalization;

namespace Storage.Core.Keys;

/// <summary>Reads a date that is one number: its digits, as in <c>20240305233000</c>, or the time since 1970.</summary>
internal static class NumericDates
{
    // A number that gives any other year was meant in another unit, or is no date.
    private const int MinYear = 1900;
    private const int MaxYear = 2199;
    private const int MinHistoricalYear = 1000;

    // As milliseconds this is 1973.
    private const decimal MinMilliseconds = 1e11m;

    // Both are 2001. Smaller counts are as likely .NET's ticks or Windows file times.
    private const decimal MinMicroseconds = 1e15m;
    private const decimal MinNanoseconds = 1e18m;
    private const decimal MaxNumber = 1e20m;

    private const decimal TicksPerNanosecond = 1m / TimeSpan.NanosecondsPerTick;

    /// <summary>The ticks in a unit that <c>|from</c> may name, or null.</summary>
    public static decimal? FindTicksPerUnit(string name) => name.ToLowerInvariant() switch
    {
        "seconds" => TimeSpan.TicksPerSecond,
        "milliseconds" => TimeSpan.TicksPerMillisecond,
        "microseconds" => TimeSpan.TicksPerMicrosecond,
        "nanoseconds" => TicksPerNanosecond,
        _ => null,
    };

    public static bool TryParse(ReadOnlySpan<char> text, out DateTime utc)
    {
        utc = default;
        if (!TryParseNumber(text, out var number))
        {
            return false;
        }

        if (text.Length == 8 && TryParseDigits(text, "yyyyMMdd", out utc))
        {
            // A day may be historical, or stand for "unset" or "never".
            return utc.Year is >= MinHistoricalYear and <= MaxYear || text is "00010101" || text.EndsWith("9991231");
        }

        var format = text.Length switch
        {
            12 => "yyyyMMddHHmm",
            14 => "yyyyMMddHHmmss",
            17 => "yyyyMMddHHmmssfff",
            _ => null,
        };
        if (format is not null && IsYear(text[..4]) && TryParseDigits(text, format, out utc))
        {
            return true;
        }

        // 2024, 202403 and 05032024 are dates of some kind, and not moments in 1970.
        if (text.Length is 4 or 6 or 8 && !text.Contains('.') && (IsYear(text[..4]) || IsYear(text[^4..])))
        {
            return false;
        }

        var ticksPerUnit = Math.Abs(number) switch
        {
            >= MinNanoseconds => TicksPerNanosecond,
            >= MinMicroseconds => TimeSpan.TicksPerMicrosecond,
            >= MinMilliseconds => TimeSpan.TicksPerMillisecond,
            _ => TimeSpan.TicksPerSecond,
        };
        return TryFromEpoch(number, ticksPerUnit, out utc);
    }

    public static bool TryParseEpoch(ReadOnlySpan<char> text, decimal ticksPerUnit, out DateTime utc)
    {
        utc = default;
        return TryParseNumber(text, out var number) && TryFromEpoch(number, ticksPerUnit, out utc);
    }

    private static bool TryParseNumber(ReadOnlySpan<char> text, out decimal number) =>
        decimal.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out number) && Math.Abs(number) < MaxNumber;

    private static bool TryParseDigits(ReadOnlySpan<char> text, string format, out DateTime utc) =>
        DateTime.TryParseExact(text, format, CultureInfo.InvariantCulture, TemplateDates.AsUtc, out utc);

    private static bool IsYear(ReadOnlySpan<char> digits) =>
        int.TryParse(digits, NumberStyles.None, CultureInfo.InvariantCulture, out var year) && year is >= MinYear and <= MaxYear;

    private static bool TryFromEpoch(decimal number, decimal ticksPerUnit, out DateTime utc)
    {
        utc = default;
        var ticks = DateTime.UnixEpoch.Ticks + (number * ticksPerUnit);
        if (ticks < 0 || ticks > DateTime.MaxValue.Ticks)
        {
            return false;
        }

        utc = new DateTime((long)ticks, DateTimeKind.Utc);
        var isUnset = utc.Ticks < TimeSpan.TicksPerDay;
        return isUnset || utc.Year is >= MinYear and <= MaxYear;
    }
}
