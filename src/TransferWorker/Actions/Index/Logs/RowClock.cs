using System.Buffers.Text;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>Reads when a row happened, and writes that as ISO 8601. It remembers the last day, which most rows share.</summary>
internal sealed class RowClock
{
    private const int DateLength = 10;
    private const long LastMillisecond = 253_402_300_799_999;

    private readonly byte[] _date = "1970-01-01"u8.ToArray();
    private DateTime _day = DateTime.UnixEpoch;

    /// <summary>The last row's time, in UTC.</summary>
    public DateTime Time { get; private set; }

    /// <summary>Returns the bytes written, or 0 if the row's time is invalid.</summary>
    public int Write(LogLayout layout, Cells cells, Span<byte> text) =>
        layout.Date >= 0 && layout.Time >= 0 ? WriteDateAndTime(cells[layout.Date], cells[layout.Time], text)
        : layout.Milliseconds >= 0 ? WriteEpoch(cells[layout.Milliseconds], 1, text)
        : layout.Seconds >= 0 ? WriteEpoch(cells[layout.Seconds], 1000, text)
        : WriteDateAndTime(cells[layout.Date], "00:00:00"u8, text);

    /// <summary>Far too large unless both are digits.</summary>
    private static int TwoDigits(ReadOnlySpan<byte> text, int at) => char.IsAsciiDigit((char)text[at]) && char.IsAsciiDigit((char)text[at + 1]) ? ((text[at] - '0') * 10) + text[at + 1] - '0' : 10_000;

    private int WriteDateAndTime(ReadOnlySpan<byte> date, ReadOnlySpan<byte> time, Span<byte> text)
    {
        if (time is not [_, _, (byte)':', _, _, (byte)':', _, _] || (TwoDigits(time, 0), TwoDigits(time, 3), TwoDigits(time, 6)) is not ( < 24 and var hour, < 60 and var minute, < 60 and var second)
            || (!date.SequenceEqual(_date) && !TryChangeDay(date)))
        {
            return 0;
        }

        Time = _day.AddTicks(((hour * 3600) + (minute * 60) + second) * TimeSpan.TicksPerSecond);
        date.CopyTo(text);
        text[DateLength] = (byte)'T';
        time.CopyTo(text[(DateLength + 1)..]);
        text[DateLength + 1 + time.Length] = (byte)'Z';
        return DateLength + time.Length + 2;
    }

    private bool TryChangeDay(ReadOnlySpan<byte> date)
    {
        if (date is not [_, _, _, _, (byte)'-', _, _, (byte)'-', _, _]
            || ((TwoDigits(date, 0) * 100) + TwoDigits(date, 2), TwoDigits(date, 5), TwoDigits(date, 8)) is not ( >= 1 and <= 9999 and var year, >= 1 and <= 12 and var month, >= 1 and var day)
            || day > DateTime.DaysInMonth(year, month))
        {
            return false;
        }

        _day = new DateTime(year, month, day, 0, 0, 0, DateTimeKind.Utc);
        date.CopyTo(_date);
        return true;
    }

    private int WriteEpoch(ReadOnlySpan<byte> value, int millisecondsEach, Span<byte> text)
    {
        if (!Utf8Parser.TryParse(value, out decimal number, out var used) || used != value.Length || number < 0 || number > LastMillisecond / millisecondsEach)
        {
            return 0;
        }

        Time = DateTime.UnixEpoch.AddTicks((long)(number * millisecondsEach) * TimeSpan.TicksPerMillisecond);
        Time.TryFormat(text, out _, "O", null);
        text["yyyy-MM-ddTHH:mm:ss.fff".Length] = (byte)'Z';
        return "yyyy-MM-ddTHH:mm:ss.fffZ".Length;
    }
}
