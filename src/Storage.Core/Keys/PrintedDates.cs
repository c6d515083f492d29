using System.Globalization;
using System.Text.RegularExpressions;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>Reads dates as the common languages print them. None of these forms leaves in doubt which number is the day.</summary>
internal static partial class PrintedDates
{
    private const int MaxLength = 128;

    // A time's zone has been moved to the end, where K reads it if there is one.
    private static readonly string[] Formats =
    [
        "ddd, d MMM yyyy H:mm:ss.FFFFFFFK", // RFC 1123 and 2822
        "yyyy/M/d H:mm:ss.FFFFFFFK", // Go's log
        "ddd MMM d H:mm:ss yyyyK", // Java's Date, ctime and date(1)
        "ddd MMM d yyyy H:mm:ssK", // JavaScript
        "MMM d, yyyy, h:mm:ss ttK", // Java's DateFormat and Gson
        "MMM d, yyyy h:mm:ss ttK",
        "dddd, d-MMM-yyyy H:mm:ssK", // PHP's cookies
        "ddd, d-MMM-yyyy H:mm:ssK",
        "dddd, d MMMM yyyy H:mm:ssK", // .NET's long form
        "dddd, MMMM d, yyyy h:mm:ss ttK",
        "d/MMM/yyyy:H:mm:ssK", // Web servers' logs
        "d MMM yyyy H:mm:ssK",
        "ddd, d MMM yyyy H:mmK",
        "yyyy/M/d H:mmK",
        "yyyy/M/d",
        "ddd MMM d yyyy",
        "ddd, d MMM yyyy",
        "MMM d, yyyy",
        "d MMM yyyy",
    ];

    public static bool TryParse(ReadOnlySpan<char> text, out DateTime utc)
    {
        utc = default;
        if (text.Length > MaxLength)
        {
            return false;
        }

        // In .NET's older JSON the count is in UTC, whichever offset follows it.
        if (JsonDate().IsMatch(text))
        {
            var inner = text["/Date(".Length..^")/".Length];
            var sign = inner.LastIndexOfAny('+', '-');
            var count = sign > 0 ? inner[..sign] : inner;
            return NumericDates.TryParseEpoch(count, TimeSpan.TicksPerMillisecond, out utc);
        }

        var plain = new TextBuilder(stackalloc char[2 * MaxLength]);
        AppendWithZoneLast(ref plain, WithoutRemark(text));
        var isDate = IsoDates.TryParse(plain.Text, out utc)
            || DateTime.TryParseExact(plain.Text, Formats, CultureInfo.InvariantCulture, TemplateDates.AsUtc, out utc);
        plain.Dispose();
        return isDate;
    }

    private static ReadOnlySpan<char> WithoutRemark(ReadOnlySpan<char> text)
    {
        var remarks = Remark().EnumerateMatches(text);
        return remarks.MoveNext() ? text[..remarks.Current.Index] : text;
    }

    /// <summary>Appends the words with single spaces, and then the zone as an offset, since .NET reads no zone's name.</summary>
    private static void AppendWithZoneLast(ref TextBuilder plain, scoped ReadOnlySpan<char> text)
    {
        scoped ReadOnlySpan<char> offset = default;
        string? namedOffset = null;
        foreach (var range in text.SplitAny(" \u00A0\u202F"))
        {
            var word = text[range];
            if (word.IsEmpty)
            {
                continue;
            }

            // Go follows the offset with the zone's name, which adds nothing.
            if (!offset.IsEmpty && ZoneName().IsMatch(word))
            {
                continue;
            }

            if (Offset().IsMatch(word))
            {
                offset = word[word.IndexOfAny('+', '-')..];
                continue;
            }

            if (FindOffset(word) is { } found)
            {
                namedOffset = found;
                continue;
            }

            if (plain.Length > 0)
            {
                plain.Append(' ');
            }

            plain.Append(word);
        }

        plain.Append(offset.IsEmpty ? namedOffset : offset);
    }

    // BST, CDT, CST, IST and PST are left out, because each is the name of several zones.
    private static string? FindOffset(ReadOnlySpan<char> name) => name switch
    {
        "UTC" or "GMT" or "UT" or "Z" or "WET" => "+00:00",
        "CET" or "WEST" => "+01:00",
        "CEST" or "EET" => "+02:00",
        "EEST" => "+03:00",
        "JST" or "KST" => "+09:00",
        "AEST" => "+10:00",
        "AEDT" => "+11:00",
        "EDT" => "-04:00",
        "EST" => "-05:00",
        "MDT" => "-06:00",
        "MST" or "PDT" => "-07:00",
        _ => null,
    };

    [GeneratedRegex(@"^/Date\(-?[0-9]{1,15}(?:[+-][0-9]{4})?\)/\z")]
    private static partial Regex JsonDate();

    // Go's monotonic clock, and the zone's name that JavaScript and Java add to an offset.
    [GeneratedRegex(@" m=[+-][0-9.]+\z|(?<=GMT|Z|[+-][0-9]{2}:?[0-9]{2})(?: \(.+\)|\[.+\])\z")]
    private static partial Regex Remark();

    [GeneratedRegex(@"^(?:GMT|UTC)?[+-][0-9]{2}:?[0-9]{2}\z")]
    private static partial Regex Offset();

    [GeneratedRegex(@"^(?:[A-Z]{3,5}|[+-][0-9]{2,4})\z")]
    private static partial Regex ZoneName();
}
