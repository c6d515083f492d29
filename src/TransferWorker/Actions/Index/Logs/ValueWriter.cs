using System.Buffers;
using System.Text;
using System.Text.Unicode;

namespace TransferWorker.Actions.Index.Logs;

/// <summary>Writes a log's values as JSON. Each method returns the bytes that it wrote.</summary>
internal static class ValueWriter
{
    /// <summary>A control character becomes <c>\u00XX</c>.</summary>
    public const int MostBytesPerByte = 6;

    private static readonly SearchValues<byte> Plain = SearchValues.Create([.. Enumerable.Range(' ', '~' - ' ' + 1).Select(code => (byte)code).Except("%\"\\"u8.ToArray())]);

    /// <summary>0 if it is no number. Leading zeros go, as JSON has none: the status 000 is 0.</summary>
    public static int WriteNumber(ReadOnlySpan<byte> value, Span<byte> json)
    {
        var sign = value[0] == '-' ? 1 : 0;
        var (digits, point) = (value.Length - sign, -1);
        for (var at = sign; at < value.Length; at++)
        {
            if (!char.IsAsciiDigit((char)value[at]) && (value[at] != '.' || point >= 0 || (point = at) == sign || at == value.Length - 1))
            {
                return 0;
            }
        }

        while (digits > 1 && value[^digits] == '0' && value[^(digits - 1)] != '.')
        {
            digits--;
        }

        json[0] = (byte)'-';
        value[^digits..].CopyTo(json[sign..]);
        return digits == 0 ? 0 : sign + digits;
    }

    public static int WriteText(ReadOnlySpan<byte> value, bool isUserAgent, Span<byte> json)
    {
        json[0] = (byte)'"';

        // Old logs encode a space, a quote and a backslash twice. A user agent shows which kind its log is; a URL does not.
        var isEncodedTwice = isUserAgent && value.IndexOf("%25"u8) >= 0 && value.IndexOf("%20"u8) < 0;
        var length = Decode(value, isEncodedTwice, json[1..], out var isAscii);
        if (!isAscii && !Utf8.IsValid(json.Slice(1, length)))
        {
            length = CopyUndecoded(value, json[1..]);
        }

        json[1 + length] = (byte)'"';
        return length + 2;
    }

    private static int Decode(ReadOnlySpan<byte> value, bool isEncodedTwice, Span<byte> json, out bool isAscii)
    {
        var (written, seen) = (0, 0);
        for (int run; (run = value.IndexOfAnyExcept(Plain)) >= 0;)
        {
            value[..run].CopyTo(json[written..]);
            written += run;
            int next = value[run++];
            if (next == '%' && HexAt(value, run) is >= 0 and var once)
            {
                var twice = isEncodedTwice && once == '%' ? HexAt(value, run + 2) : -1;
                (next, run) = twice is ' ' or '"' or '\\' ? (twice, run + 4) : (once, run + 2);
            }

            seen |= next;
            written += WriteEscaped((byte)next, json[written..]);
            value = value[run..];
        }

        value.CopyTo(json[written..]);
        isAscii = seen < 0x80;
        return written + value.Length;
    }

    /// <summary>For a value that is not UTF-8 once decoded. Its escapes stay, so nothing of it is lost.</summary>
    private static int CopyUndecoded(ReadOnlySpan<byte> value, Span<byte> json)
    {
        var written = 0;
        for (int used; !value.IsEmpty; value = value[used..])
        {
            Rune.DecodeFromUtf8(value, out var rune, out used);
            written += rune.IsAscii ? WriteEscaped(value[0], json[written..]) : rune.EncodeToUtf8(json[written..]);
        }

        return written;
    }

    private static int WriteEscaped(byte value, Span<byte> json)
    {
        if (value is >= (byte)' ' and not ((byte)'"' or (byte)'\\'))
        {
            json[0] = value;
            return 1;
        }

        "\\u00"u8.CopyTo(json);
        (json[4], json[5]) = ("0123456789abcdef"u8[value >> 4], "0123456789abcdef"u8[value & 15]);
        return MostBytesPerByte;
    }

    /// <summary>Negative unless two hexadecimal digits stand there.</summary>
    private static int HexAt(ReadOnlySpan<byte> text, int at) => at + 1 < text.Length ? (HexDigit(text[at]) << 4) | HexDigit(text[at + 1]) : -1;

    private static int HexDigit(int digit) => (uint)(digit - '0') <= 9 ? digit - '0' : (uint)((digit | 0x20) - 'a') <= 5 ? (digit | 0x20) - 'a' + 10 : -1;
}
