namespace Storage.Core.Keys;

/// <summary>Reads ISO 8601, which nearly every message has, in a fraction of .NET's time.</summary>
internal static class IsoDates
{
    private const char NoSeparator = '\0';

    public static bool TryParse(ReadOnlySpan<char> text, out DateTime utc)
    {
        utc = default;

        // Digits alone may be a count of seconds, so NumericDates judges them.
        if (text.Length == "yyyyMMdd".Length || !TakeDate(ref text, out var date))
        {
            return false;
        }

        long time = 0;
        long offset = 0;
        if (!text.IsEmpty && text[0] is 'T' or 't' or ' ')
        {
            text = text[1..];
            if (!TakeTime(ref text, out time) || !TakeOffset(ref text, out offset))
            {
                return false;
            }
        }

        // .NET producers write an unset date as midnight on 0001-01-01 in their own zone.
        var ticks = date + time;
        var isUnset = ticks < TimeSpan.TicksPerDay;
        return text.IsEmpty && TryFromTicks(isUnset ? 0 : ticks - offset, out utc);
    }

    /// <summary>Consumes <c>yyyy-MM-dd</c> or <c>yyyyMMdd</c>.</summary>
    private static bool TakeDate(ref ReadOnlySpan<char> text, out long ticks)
    {
        ticks = 0;
        if (!TakeNumber(ref text, NoSeparator, 4, out var year))
        {
            return false;
        }

        var dash = text.StartsWith('-') ? '-' : NoSeparator;
        if (!TakeNumber(ref text, dash, 2, out var month) || !TakeNumber(ref text, dash, 2, out var day))
        {
            return false;
        }

        if (year < 1 || month is < 1 or > 12 || day < 1 || day > DateTime.DaysInMonth(year, month))
        {
            return false;
        }

        ticks = new DateTime(year, month, day).Ticks;
        return true;
    }

    /// <summary>Consumes <c>HH:mm</c> or <c>HHmm</c>, and any seconds with their fraction.</summary>
    private static bool TakeTime(ref ReadOnlySpan<char> text, out long ticks)
    {
        ticks = 0;
        if (!TakeNumber(ref text, NoSeparator, 2, out var hour) || hour > 23)
        {
            return false;
        }

        var colon = text.StartsWith(':') ? ':' : NoSeparator;
        if (!TakeNumber(ref text, colon, 2, out var minute) || minute > 59)
        {
            return false;
        }

        if (TakeNumber(ref text, colon, 2, out var second))
        {
            ticks = TakeFraction(ref text);
        }

        // A leap second stays in its minute.
        ticks += new TimeSpan(hour, minute, Math.Min(second, 59)).Ticks;
        return second <= 60;
    }

    /// <summary>Consumes a fraction of a second, if there is one, and returns its ticks.</summary>
    private static long TakeFraction(ref ReadOnlySpan<char> text)
    {
        if (text.Length < 2 || text[0] is not ('.' or ',') || !char.IsAsciiDigit(text[1]))
        {
            return 0;
        }

        text = text[1..];
        long ticks = 0;
        var unit = TimeSpan.TicksPerSecond;
        while (TakeNumber(ref text, NoSeparator, 1, out var digit))
        {
            unit /= 10;
            ticks += digit * unit;
        }

        return ticks;
    }

    /// <summary>Consumes a time zone, if there is one.</summary>
    private static bool TakeOffset(ref ReadOnlySpan<char> text, out long ticks)
    {
        ticks = 0;
        text = text.TrimStart(' ');
        if (text is "Z" or "z" or "UTC")
        {
            text = default;
        }

        if (text.IsEmpty || text[0] is not ('+' or '-'))
        {
            return true;
        }

        var sign = text[0];
        var hasHours = TakeNumber(ref text, sign, 2, out var hours);
        if (!TakeNumber(ref text, ':', 2, out var minutes))
        {
            TakeNumber(ref text, NoSeparator, 2, out minutes);
        }

        var magnitude = new TimeSpan(hours, minutes, 0).Ticks;
        ticks = sign == '-' ? -magnitude : magnitude;
        return hasHours && hours <= 23 && minutes <= 59;
    }

    /// <summary>Consumes an optional separator and exactly <paramref name="digits"/> digits, or nothing.</summary>
    private static bool TakeNumber(ref ReadOnlySpan<char> text, char separator, int digits, out int number)
    {
        number = 0;
        var start = separator == NoSeparator ? 0 : 1;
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
