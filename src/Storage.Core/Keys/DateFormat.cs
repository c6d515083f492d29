using System.Globalization;
using System.Text.RegularExpressions;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>A .NET date format.</summary>
/// <remarks>One of only numbers and punctuation is filled in place, which takes a fraction of .NET's time.</remarks>
internal sealed partial class DateFormat(string format)
{
    public const int MaxLength = 256;

    private readonly (int At, char Letter)[]? _numbers = FindNumbers(format);

    public void Append(ref TextBuilder text, DateTime utc)
    {
        if (_numbers is null)
        {
            utc.TryFormat(text.Reserve(MaxLength), out var written, format, CultureInfo.InvariantCulture);
            text.Length += written;
            return;
        }

        text.Append(format);
        var digits = text.Text[^format.Length..];
        var (year, month, day) = utc;
        foreach (var (at, letter) in _numbers)
        {
            if (letter == 'y')
            {
                WriteTwoDigits(digits, at, year / 100);
                WriteTwoDigits(digits, at + 2, year % 100);
                continue;
            }

            var number = letter switch
            {
                'M' => month,
                'd' => day,
                'H' => utc.Hour,
                'm' => utc.Minute,
                _ => utc.Second,
            };
            WriteTwoDigits(digits, at, number);
        }
    }

    /// <summary>Where each number starts, and its letter. Null if the format needs .NET's formatter.</summary>
    private static (int At, char Letter)[]? FindNumbers(string format)
    {
        var match = OnlyNumbers().Match(format);
        if (!match.Success)
        {
            return null;
        }

        return [.. match.Groups["number"].Captures.Select(number => (number.Index, number.Value[0]))];
    }

    private static void WriteTwoDigits(Span<char> digits, int at, int number)
    {
        digits[at] = (char)('0' + ((uint)number / 10));
        digits[at + 1] = (char)('0' + ((uint)number % 10));
    }

    [GeneratedRegex(@"^((?<number>yyyy(?!y)|MM(?!M)|dd(?!d)|HH(?!H)|mm(?!m)|ss(?!s))|[-/_:T])+\z", RegexOptions.ExplicitCapture)]
    private static partial Regex OnlyNumbers();
}
