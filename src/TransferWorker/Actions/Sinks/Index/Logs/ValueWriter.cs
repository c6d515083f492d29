using System.Buffers;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Unicode;

namespace TransferWorker.Actions.Sinks.Index.Logs;

/// <summary>Writes a log's values as JSON. Each method returns the bytes that it wrote.</summary>
internal static class ValueWriter
{
    /// <summary>A control character becomes <c>\u00XX</c>.</summary>
    public const int MaxBytesPerByte = 6;

    // Printable ASCII that needs neither decoding nor escaping: all but the percent sign, the quote and the backslash.
    private static readonly SearchValues<byte> Plain =
        SearchValues.Create(" !#$&'()*+,-./0123456789:;<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}~"u8);

    /// <summary>0 if it is no number. Leading zeros go, as JSON has none: the status 000 is 0.</summary>
    public static int WriteNumber(ReadOnlySpan<byte> value, Span<byte> json)
    {
        var signLength = value[0] == '-' ? 1 : 0;
        var digits = value[signLength..];
        if (!IsUnsignedDecimal(digits))
        {
            return 0;
        }

        while (digits.Length > 1 && digits[0] == '0' && digits[1] != '.')
        {
            digits = digits[1..];
        }

        // The digits overwrite this if there is no sign.
        json[0] = (byte)'-';
        digits.CopyTo(json[signLength..]);
        return signLength + digits.Length;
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

    /// <summary>Digits, with at most one point between them.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static bool IsUnsignedDecimal(ReadOnlySpan<byte> text)
    {
        var hasPoint = false;
        for (var i = 0; i < text.Length; i++)
        {
            if (char.IsAsciiDigit((char)text[i]))
            {
                continue;
            }

            if (text[i] != '.' || hasPoint || i == 0 || i == text.Length - 1)
            {
                return false;
            }

            hasPoint = true;
        }

        return !text.IsEmpty;
    }

    /// <summary>Undoes percent-encoding, and escapes the result for JSON.</summary>
    private static int Decode(ReadOnlySpan<byte> value, bool isEncodedTwice, Span<byte> json, out bool isAscii)
    {
        var written = 0;
        var bitsSeen = 0;
        while (true)
        {
            var plainLength = value.IndexOfAnyExcept(Plain);
            if (plainLength < 0)
            {
                break;
            }

            value[..plainLength].CopyTo(json[written..]);
            written += plainLength;

            var (decoded, encodedLength) = DecodeByte(value, plainLength, isEncodedTwice);
            bitsSeen |= decoded;
            written += WriteEscaped((byte)decoded, json[written..]);
            value = value[(plainLength + encodedLength)..];
        }

        value.CopyTo(json[written..]);
        isAscii = bitsSeen < 0x80;
        return written + value.Length;
    }

    /// <summary>The byte at an offset, and how many bytes encode it. A percent sign that starts no escape stands for itself.</summary>
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    private static (int Value, int EncodedLength) DecodeByte(ReadOnlySpan<byte> text, int offset, bool isEncodedTwice)
    {
        var once = text[offset] == '%' ? ParseHexByte(text, offset + 1) : -1;
        if (once < 0)
        {
            return (text[offset], 1);
        }

        if (isEncodedTwice && once == '%')
        {
            var twice = ParseHexByte(text, offset + "%25".Length);
            if (twice is ' ' or '"' or '\\')
            {
                return (twice, "%25XX".Length);
            }
        }

        return (once, "%XX".Length);
    }

    /// <summary>For a value that is not UTF-8 once decoded. Its escapes stay, so nothing of it is lost.</summary>
    private static int CopyUndecoded(ReadOnlySpan<byte> value, Span<byte> json)
    {
        var written = 0;
        while (!value.IsEmpty)
        {
            Rune.DecodeFromUtf8(value, out var rune, out var consumed);
            written += rune.IsAscii ? WriteEscaped(value[0], json[written..]) : rune.EncodeToUtf8(json[written..]);
            value = value[consumed..];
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

        var hexDigits = "0123456789abcdef"u8;
        "\\u00"u8.CopyTo(json);
        json[4] = hexDigits[value >> 4];
        json[5] = hexDigits[value & 0xF];
        return MaxBytesPerByte;
    }

    /// <summary>Negative unless two hexadecimal digits stand there.</summary>
    private static int ParseHexByte(ReadOnlySpan<byte> text, int offset)
    {
        if (offset + 1 >= text.Length)
        {
            return -1;
        }

        return (ParseHexDigit(text[offset]) << 4) | ParseHexDigit(text[offset + 1]);
    }

    private static int ParseHexDigit(int digit)
    {
        if (digit is >= '0' and <= '9')
        {
            return digit - '0';
        }

        var lowerCase = digit | 0x20;
        return lowerCase is >= 'a' and <= 'f' ? lowerCase - 'a' + 10 : -1;
    }
}
