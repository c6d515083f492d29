using System.Buffers;
using System.Security.Cryptography;
using System.Text;
using System.Text.Unicode;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>The filters that work on a value's UTF-8 bytes. Each replaces the text from <c>start</c> to the end.</summary>
internal static class EncodingFilters
{
    public const int MaxHashDigits = 2 * SHA256.HashSizeInBytes;

    private const string HexDigits = "0123456789ABCDEF";

    /// <summary>Returns false if the value is not valid Unicode.</summary>
    public static bool TryApply(ref TextBuilder text, int start, Filter filter)
    {
        var value = text.Text[start..];
        var utf8 = ArrayPool<byte>.Shared.Rent(Encoding.UTF8.GetMaxByteCount(value.Length));
        var status = Utf8.FromUtf16(value, utf8, out _, out var length, replaceInvalidSequences: false);
        text.Length = start;
        if (filter.Kind == FilterKind.Sha256)
        {
            AppendHash(ref text, utf8.AsSpan(0, length), filter.Digits);
        }
        else
        {
            AppendPercentEncoded(ref text, utf8.AsSpan(0, length), keepsSlashes: filter.Kind == FilterKind.UrlPath);
        }

        ArrayPool<byte>.Shared.Return(utf8);
        return status == OperationStatus.Done;
    }

    private static void AppendHash(ref TextBuilder text, scoped ReadOnlySpan<byte> utf8, int digits)
    {
        Span<byte> hash = stackalloc byte[SHA256.HashSizeInBytes];
        SHA256.HashData(utf8, hash);
        Convert.TryToHexStringLower(hash, text.Reserve(MaxHashDigits), out _);
        text.Length += digits;
    }

    private static void AppendPercentEncoded(ref TextBuilder text, scoped ReadOnlySpan<byte> utf8, bool keepsSlashes)
    {
        foreach (var octet in utf8)
        {
            var character = (char)octet;
            var isUnreserved = char.IsAsciiLetterOrDigit(character) || character is '-' or '.' or '_' or '~';
            if (isUnreserved || (keepsSlashes && character == '/'))
            {
                text.Append(character);
                continue;
            }

            text.Append(['%', HexDigits[octet >> 4], HexDigits[octet & 15]]);
        }
    }
}
