using System.Globalization;

namespace Storage.Core.Keys;

/// <summary>Reads the dates producers send. The machine's culture and time zone play no part.</summary>
internal static class TemplateDates
{
    // As seconds this is the year 5138, as milliseconds 1973.
    private const long SmallestEpochMilliseconds = 100_000_000_000;

    public static bool TryParse(ReadOnlySpan<char> text, out DateTime utc)
    {
        text = text.Trim();
        return TryParseIso(text, out utc) || TryParseEpoch(text, out utc);
    }

    private static bool TryParseEpoch(ReadOnlySpan<char> text, out DateTime utc)
    {
        utc = default;
        if (!decimal.TryParse(text, NumberStyles.Float, CultureInfo.InvariantCulture, out var number) || Math.Abs(number) > 1e15m)
        {
            return false;
        }

        var ticksPerUnit = Math.Abs(number) >= SmallestEpochMilliseconds ? TimeSpan.TicksPerMillisecond : TimeSpan.TicksPerSecond;
        var ticks = DateTime.UnixEpoch.Ticks + (number * ticksPerUnit);
        return ticks >= 0 && ticks <= DateTime.MaxValue.Ticks && TryFromTicks((long)ticks, out utc);
    }

    private static bool TryParseIso(ReadOnlySpan<char> text, out DateTime utc)
    {
        utc = default;
        var dash = text is [_, _, _, _, '-', ..] ? '-' : default;
        if (!TakeNumber(ref text, default, 4, out var year) || !TakeNumber(ref text, dash, 2, out var month) || !TakeNumber(ref text, dash, 2, out var day)
            || year < 1 || month is < 1 or > 12 || day < 1 || day > DateTime.DaysInMonth(year, month))
        {
            return false;
        }

        long time = 0, offset = 0;
        if (text is ['T' or 't' or ' ', .. var rest])
        {
            text = rest;
            if (!TakeTime(ref text, out time) || !TakeOffset(ref text, out offset))
            {
                return false;
            }
        }

        // .NET producers write an unset date as midnight on 0001-01-01 in their own zone.
        var ticks = new DateTime(year, month, day).Ticks + time;
        return text.IsEmpty && TryFromTicks(ticks < TimeSpan.TicksPerDay ? 0 : ticks - offset, out utc);
    }

    private static bool TakeTime(ref ReadOnlySpan<char> text, out long ticks)
    {
        ticks = 0;
        var colon = text is [_, _, ':', ..] ? ':' : default;
        if (!TakeNumber(ref text, default, 2, out var hour) || !TakeNumber(ref text, colon, 2, out var minute) || hour > 23 || minute > 59)
        {
            return false;
        }

        if (TakeNumber(ref text, colon, 2, out var second) && text is ['.' or ',', >= '0' and <= '9', ..])
        {
            text = text[1..];
            for (var unit = TimeSpan.TicksPerSecond / 10; TakeNumber(ref text, default, 1, out var digit); unit /= 10)
            {
                ticks += digit * unit;
            }
        }

        // A leap second stays in its minute.
        ticks += new TimeSpan(hour, minute, Math.Min(second, 59)).Ticks;
        return second <= 60;
    }

    private static bool TakeOffset(ref ReadOnlySpan<char> text, out long ticks)
    {
        ticks = 0;
        text = text.TrimStart(' ');
        if (text is "Z" or "z" or "UTC")
        {
            text = default;
        }

        if (text is not [('+' or '-') and var sign, ..])
        {
            return true;
        }

        var hasHours = TakeNumber(ref text, sign, 2, out var hours);
        _ = TakeNumber(ref text, ':', 2, out var minutes) || TakeNumber(ref text, default, 2, out minutes);
        ticks = new TimeSpan(hours, minutes, 0).Ticks * (sign == '-' ? -1 : 1);
        return hasHours && hours <= 23 && minutes <= 59;
    }

    /// <summary>Consumes an optional separator and exactly <paramref name="digits"/> digits, or nothing.</summary>
    private static bool TakeNumber(ref ReadOnlySpan<char> text, char separator, int digits, out int number)
    {
        number = 0;
        var start = separator == default ? 0 : 1;
        if (text.Length < start + digits || (start == 1 && text[0] != separator))
        {
            return false;
        }

        var value = 0;
        foreach (var digit in text.Slice(start, digits))
        {
            if (!char.IsAsciiDigit(digit))
            {
                return false;
            }

            value = (value * 10) + (digit - '0');
        }

        number = value;
        text = text[(start + digits)..];
        return true;
    }

    private static bool TryFromTicks(long ticks, out DateTime utc)
    {
        var isInRange = ticks >= 0 && ticks <= DateTime.MaxValue.Ticks;
        utc = new DateTime(isInRange ? ticks : 0, DateTimeKind.Utc);
        return isInRange;
    }
}
