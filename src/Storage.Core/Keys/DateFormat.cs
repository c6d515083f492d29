using System.Globalization;
using System.Text.RegularExpressions;
using Storage.Common;

namespace Storage.Core.Keys;

/// <summary>A .NET date format. One of only numbers and punctuation is filled in place, which takes a fraction of .NET's time.</summary>
internal sealed partial class DateFormat(string format)
{
    public const int MaxLength = 256;

    private readonly (int At, char Letter)[]? _numbers =
        OnlyNumbers().Match(format) is { Success: true } match ? [.. match.Groups["number"].Captures.Select(number => (number.Index, number.Value[0]))] : null;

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
                WriteTwo(digits, at, year / 100);
            }

            WriteTwo(digits, letter == 'y' ? at + 2 : at, letter switch { 'y' => year % 100, 'M' => month, 'd' => day, 'H' => utc.Hour, 'm' => utc.Minute, _ => utc.Second });
        }
    }

    private static void WriteTwo(Span<char> digits, int at, int number) => (digits[at], digits[at + 1]) = ((char)('0' + ((uint)number / 10)), (char)('0' + ((uint)number % 10)));

    [GeneratedRegex(@"^((?<number>yyyy(?!y)|MM(?!M)|dd(?!d)|HH(?!H)|mm(?!m)|ss(?!s))|[-/_:T])+\z", RegexOptions.ExplicitCapture)]
    private static partial Regex OnlyNumbers();
}
