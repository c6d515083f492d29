using System.Text.RegularExpressions;

namespace Storage.Core.Keys;

/// <summary>Takes a date format apart.</summary>
internal static partial class DateTokenizer
{
    /// <summary>The letters that .NET replaces.</summary>
    public const string Specifiers = "dfFghHKmMstyz";

    private const string Quoted = """'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\\.""";

    // In "year=yyyy_month=MM" the second label starts after the underscore.
    private const string Label = "(?!(?i:yy|mm|dd|hh|ss|fff|T)+[-_])[A-Za-z][A-Za-z0-9_-]*=";

    // .NET's specifiers, ISO 8601's T and Z, and those of Java, Moment and SQL.
    private const string Run = "(?>HH24|MI|y+|M+|d+|H+|h+|m+|s+|f+|F+|t+|z+|g+|K|T|Z|YY+|DD+|SS+|uuuu|EEE+|XXX|kk)";

    public static List<DateToken> Split(string format)
    {
        var tokens = new List<DateToken>();
        foreach (Match piece in Piece().Matches(format))
        {
            if (piece.Groups["letters"].Success)
            {
                tokens.AddRange(SplitLetters(piece.Value));
                continue;
            }

            var kind = piece.Groups["label"].Success ? DateTokenKind.Label : DateTokenKind.Literal;
            tokens.Add(new DateToken(kind, piece.Value));
        }

        return tokens;
    }

    private static IEnumerable<DateToken> SplitLetters(string letters)
    {
        if (letters is "Y" or "D" or "i" or "ww" or "WW" or "QQ")
        {
            return [new DateToken(DateTokenKind.Specifier, letters)];
        }

        // In "vyyyy" and "hourHH", only what stands beside the number is a word.
        return OnlyRuns().IsMatch(letters) ? SplitRuns(letters) : CertainNumbers().Split(letters).SelectMany(SplitWord);
    }

    private static IEnumerable<DateToken> SplitWord(string word)
    {
        if (OnlyRuns().IsMatch(word))
        {
            return SplitRuns(word);
        }

        if (!word.Any(Specifiers.Contains))
        {
            return [new DateToken(DateTokenKind.Literal, word)];
        }

        // A capital may mark a number, as in "Dd".
        if (word is [>= 'A' and <= 'Z', 'd' or 'M' or 'H'] && !Specifiers.Contains(word[0]))
        {
            return [new DateToken(DateTokenKind.Literal, word[..1]), new DateToken(DateTokenKind.Specifier, word[1..])];
        }

        return [new DateToken(DateTokenKind.Word, word)];
    }

    private static IEnumerable<DateToken> SplitRuns(string letters) => OneRun().Matches(letters)
        .Select(run => new DateToken(run.Value is "T" or "Z" ? DateTokenKind.Literal : DateTokenKind.Specifier, run.Value));

    [GeneratedRegex($"{Quoted}|(?<label>{Label})|(?<letters>(HH24|[A-Za-z])+)|.", RegexOptions.ExplicitCapture | RegexOptions.Singleline)]
    private static partial Regex Piece();

    [GeneratedRegex(Run)]
    private static partial Regex OneRun();

    [GeneratedRegex($@"^{Run}+\z")]
    private static partial Regex OnlyRuns();

    [GeneratedRegex(@"((?:y{2,}|M{2,}|H{2,}|^dd|^mm|^ss)(?:dd|mm|ss|f{3,})*|^f{3,}|dd\z)")]
    private static partial Regex CertainNumbers();
}
