using System.Buffers.Text;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>Reads when a row happened, and writes that as ISO 8601. It remembers the last day, which most rows share.</summary>
internal sealed class RowClock
{
    private const int DateLength = 10;
    private const int TimeLength = 8;

    // The end of the year 9999.
    private const long MaxUnixMilliseconds = 253_402_300_799_999;

    private readonly byte[] _date = "1970-01-01"u8.ToArray();
    private DateTime _day = DateTime.UnixEpoch;

    /// <summary>The last row's time, in UTC.</summary>
    public DateTime Time { get; private set; }

    /// <summary>Returns the bytes written, or 0 if the row's time is invalid.</summary>
    public int Write(LogLayout layout, Cells cells, Span<byte> text)
    {
        if (layout.Date >= 0 && layout.Time >= 0)
        {
            return WriteDateAndTime(cells[layout.Date], cells[layout.Time], text);
        }

        if (layout.Milliseconds >= 0)
        {
            return WriteUnixTime(cells[layout.Milliseconds], millisecondsPerUnit: 1, text);
        }

        if (layout.Seconds >= 0)
        {
            return WriteUnixTime(cells[layout.Seconds], millisecondsPerUnit: 1000, text);
        }

        return WriteDateAndTime(cells[layout.Date], "00:00:00"u8, text);
    }

    /// <summary>Unless both are digits, a number too large for any part of a date or time.</summary>
    private static int ParseTwoDigits(ReadOnlySpan<byte> text, int offset)
    {
        const int Invalid = 10_000;
        var tens = text[offset];
        var ones = text[offset + 1];
        if (!char.IsAsciiDigit((char)tens) || !char.IsAsciiDigit((char)ones))
        {
            return Invalid;
        }

        return ((tens - '0') * 10) + (ones - '0');
    }

    /// <summary>Reads HH:mm:ss.</summary>
    private static bool TryParseTime(ReadOnlySpan<byte> time, out int secondOfDay)
    {
        secondOfDay = 0;
        if (time.Length != TimeLength || time[2] != ':' || time[5] != ':')
        {
            return false;
        }

        var hour = ParseTwoDigits(time, 0);
        var minute = ParseTwoDigits(time, 3);
        var second = ParseTwoDigits(time, 6);
        secondOfDay = (hour * 3600) + (minute * 60) + second;
        return hour < 24 && minute < 60 && second < 60;
    }

    private int WriteDateAndTime(ReadOnlySpan<byte> date, ReadOnlySpan<byte> time, Span<byte> text)
    {
        if (!TryParseTime(time, out var secondOfDay))
        {
            return 0;
        }

        if (!date.SequenceEqual(_date) && !TryChangeDay(date))
        {
            return 0;
        }

        Time = _day.AddTicks(secondOfDay * TimeSpan.TicksPerSecond);
        date.CopyTo(text);
        text[DateLength] = (byte)'T';
        time.CopyTo(text[(DateLength + 1)..]);
        text[DateLength + 1 + time.Length] = (byte)'Z';
        return DateLength + time.Length + 2;
    }

    /// <summary>Reads yyyy-MM-dd, and remembers it.</summary>
    private bool TryChangeDay(ReadOnlySpan<byte> date)
    {
        if (date.Length != DateLength || date[4] != '-' || date[7] != '-')
        {
            return false;
        }

        var year = (ParseTwoDigits(date, 0) * 100) + ParseTwoDigits(date, 2);
        var month = ParseTwoDigits(date, 5);
        var day = ParseTwoDigits(date, 8);
        if (year is < 1 or > 9999 || month is < 1 or > 12 || day < 1 || day > DateTime.DaysInMonth(year, month))
        {
            return false;
        }

        _day = new DateTime(year, month, day, 0, 0, 0, DateTimeKind.Utc);
        date.CopyTo(_date);
        return true;
    }

    private int WriteUnixTime(ReadOnlySpan<byte> value, int millisecondsPerUnit, Span<byte> text)
    {
        if (!Utf8Parser.TryParse(value, out decimal number, out var consumed) || consumed != value.Length)
        {
            return 0;
        }

        if (number < 0 || number > MaxUnixMilliseconds / millisecondsPerUnit)
        {
            return 0;
        }

        Time = DateTime.UnixEpoch.AddTicks((long)(number * millisecondsPerUnit) * TimeSpan.TicksPerMillisecond);

        // The round-trip format, cut off after its milliseconds.
        Time.TryFormat(text, out _, "O", null);
        text["yyyy-MM-ddTHH:mm:ss.fff".Length] = (byte)'Z';
        return "yyyy-MM-ddTHH:mm:ss.fffZ".Length;
    }
}
