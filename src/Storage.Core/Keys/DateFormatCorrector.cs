namespace Storage.Core.Keys;

/// <summary>Finds the specifiers that .NET accepts but that cannot be what was meant, such as the minutes in <c>yyyy/mm/dd</c>.</summary>
/// <param name="tokens">One format.</param>
/// <param name="context">The specifiers of every format that the template gives the same value, as in <c>{a:HH}/{a:mm}</c>.</param>
internal sealed class DateFormatCorrector(List<DateToken> tokens, List<string> context)
{
    /// <summary>The format that was meant, which is the one written if that is sound. Null if .NET has no such format.</summary>
    public string? Correct()
    {
        var corrected = tokens.Select(CorrectToken).ToList();
        return corrected.Contains(null) ? null : string.Concat(corrected);
    }

    private static bool IsHour(string specifier) => specifier is ['H' or 'h' or 'k', ..];

    private static bool IsYearOrDay(string specifier) => specifier is ['y' or 'Y' or 'u' or 'd' or 'D', ..];

    private static bool IsSecond(string specifier) => specifier is ['s' or 'S', ..];

    private string? CorrectToken(DateToken token, int index) => token.Kind switch
    {
        DateTokenKind.Word => $"'{token.Text}'",
        DateTokenKind.Specifier => CorrectSpecifier(token.Text, FindSpecifier(index, -1), FindSpecifier(index, 1)),
        _ => token.Text,
    };

    private string? CorrectSpecifier(string specifier, string previous, string next) => specifier switch
    {
        "Y" or "uuuu" => "yyyy",
        ['Y', ..] or "D" or "DD" or "SS" => specifier.ToLowerInvariant(),
        ['S', ..] => new string('f', specifier.Length),
        ['E', ..] => new string('d', specifier.Length),
        "XXX" => "zzz",
        "HH24" or "kk" => "HH",
        "MI" or "i" => "mm",

        // The day of the year, the week and the quarter.
        ['D' or 'w' or 'W' or 'Q', ..] => null,

        // The unit in "HHhmm".
        "h" when previous == "HH" => "'h'",
        ['h', ..] when !HasAny('t') && !HasAny('H') => specifier.ToUpperInvariant(),
        "t" when !HasAny('h') && !HasAny('H') => "'t'",
        ['m', ..] when IsMeantAsMonth(previous, next) => specifier.ToUpperInvariant(),
        "M" or "MM" when IsHour(previous) && !IsYearOrDay(next) => specifier.ToLowerInvariant(),
        _ => specifier,
    };

    private bool IsMeantAsMonth(string previous, string next)
    {
        if (IsHour(previous) || IsSecond(next))
        {
            return false;
        }

        if (IsYearOrDay(previous) && IsYearOrDay(next))
        {
            return true;
        }

        // With a month elsewhere, or after the hour's own placeholder, these are minutes.
        var standsAlone = previous.Length == 0 && next.Length == 0;
        var followsHour = context.TakeWhile(specifier => specifier[0] != 'm').Any(IsHour);
        return context.Exists(IsYearOrDay) && !HasAny('M') && !(standsAlone && followsHour);
    }

    private bool HasAny(char letter) => context.Exists(specifier => specifier[0] == letter);

    /// <summary>The nearest specifier in a direction, or an empty string.</summary>
    private string FindSpecifier(int index, int direction)
    {
        for (var at = index + direction; at >= 0 && at < tokens.Count; at += direction)
        {
            if (tokens[at].Kind == DateTokenKind.Specifier)
            {
                return tokens[at].Text;
            }
        }

        return "";
    }
}
