using System.Globalization;

namespace Storage.Core.Keys;

/// <summary>Turns a template's date formats into .NET's, and refuses those that would give a wrong date.</summary>
internal static class DateFormatParser
{
    /// <summary>The format for .NET, in which each word before <c>=</c> is quoted.</summary>
    public static string Parse(string format, string placeholder)
    {
        if (format.Length > DateFormat.MaxLength)
        {
            throw Refuse(format, placeholder, meant: null);
        }

        var tokens = DateTokenizer.Split(format);
        if (ForeignDateFormats.HasStrftimeCode(tokens))
        {
            throw Refuse(format, placeholder, ForeignDateFormats.TranslateStrftime(format));
        }

        if (!tokens.Exists(token => token.Kind == DateTokenKind.Specifier))
        {
            throw Refuse(format, placeholder, ForeignDateFormats.TranslateGo(format));
        }

        var quoted = string.Concat(tokens.Select(token => token.Kind == DateTokenKind.Label ? $"'{token.Text}'" : token.Text));
        if (!IsUsable(quoted))
        {
            throw Refuse(format, placeholder, meant: null);
        }

        return quoted;
    }

    /// <summary>The format of a <c>|from</c>, for .NET.</summary>
    public static string ParseInput(string format, string placeholder)
    {
        var quoted = Parse(format, placeholder);
        RequireMeantAsWritten(format, placeholder, [format]);

        // .NET would take the year from the clock, and a redelivered message could get another key.
        if (!SpecifiersOf(format).Any(specifier => specifier[0] == 'y'))
        {
            throw new FormatException($"'{format}' in {placeholder} reads no year. Add yyyy, or name a unit such as from:milliseconds.");
        }

        return quoted;
    }

    /// <summary>Checks a format beside all those, itself included, that the template gives the same value.</summary>
    public static void RequireMeantAsWritten(string format, string placeholder, IEnumerable<string> formatsOfValue)
    {
        var tokens = DateTokenizer.Split(format);
        var meant = new DateFormatCorrector(tokens, [.. formatsOfValue.SelectMany(SpecifiersOf)]).Correct();
        if (meant == format)
        {
            return;
        }

        var isStrftime = tokens.Exists(token => token.Text == "%");
        throw Refuse(format, placeholder, isStrftime ? ForeignDateFormats.TranslateStrftime(format) : meant);
    }

    private static IEnumerable<string> SpecifiersOf(string format) =>
        DateTokenizer.Split(format).Where(token => token.Kind == DateTokenKind.Specifier).Select(token => token.Text);

    private static bool IsUsable(string format)
    {
        // One letter is a standard format, and some of those read the machine's time zone.
        if (format.Length < 2)
        {
            return false;
        }

        try
        {
            return DateTime.UnixEpoch.ToString(format, CultureInfo.InvariantCulture).Length <= DateFormat.MaxLength / 2;
        }
        catch (FormatException)
        {
            return false;
        }
    }

    private static FormatException Refuse(string format, string placeholder, string? meant)
    {
        const string Legend = "yyyy (year), MM (month), dd (day), HH (hour), mm (minute) and ss (second), with other words in quotes";
        if (meant is null)
        {
            return new FormatException($"'{format}' in {placeholder} is not a date format. Build one from {Legend}.");
        }

        return new FormatException(
            $"'{format}' in {placeholder} is not a date format that gives what it seems to. Write {meant} instead. Formats use {Legend}.");
    }
}
