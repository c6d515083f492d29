using System.Text.RegularExpressions;

namespace Storage.Core.Keys;

/// <summary>Translates strftime's and Go's date formats, so that an error can give the one that was meant.</summary>
internal static partial class ForeignDateFormats
{
    private static readonly Dictionary<string, string> Codes = new()
    {
        ["%Y"] = "yyyy",
        ["%y"] = "yy",
        ["%m"] = "MM",
        ["%-m"] = "M",
        ["%b"] = "MMM",
        ["%B"] = "MMMM",
        ["%d"] = "dd",
        ["%-d"] = "d",
        ["%a"] = "ddd",
        ["%A"] = "dddd",
        ["%H"] = "HH",
        ["%I"] = "hh",
        ["%p"] = "tt",
        ["%M"] = "mm",
        ["%S"] = "ss",
        ["%f"] = "ffffff",
        ["%z"] = "zzz",
        ["%F"] = "yyyy-MM-dd",
        ["%T"] = "HH:mm:ss",
        ["2006"] = "yyyy",
        ["01"] = "MM",
        ["02"] = "dd",
        ["15"] = "HH",
        ["04"] = "mm",
        ["05"] = "ss",
    };

    /// <summary>Whether a <c>%</c> stands before anything but a specifier that .NET lets stand alone, as in <c>%d</c>.</summary>
    public static bool HasStrftimeCode(List<DateToken> tokens) =>
        StrftimeOnlyCode().IsMatch(string.Concat(tokens.Select(token => token.Text is ['\'' or '"' or '\\', ..] ? " " : token.Text)));

    public static string? TranslateStrftime(string format) => Translate(format, StrftimeCode());

    public static string? TranslateGo(string format) =>
        format.Contains("2006", StringComparison.Ordinal) ? Translate(format, GoCode()) : null;

    private static string? Translate(string format, Regex code)
    {
        if (!code.Matches(format).All(match => Codes.ContainsKey(match.Value)))
        {
            return null;
        }

        return code.Replace(format, match => Codes[match.Value]);
    }

    [GeneratedRegex("%-?[A-Za-z]")]
    private static partial Regex StrftimeCode();

    [GeneratedRegex($"%(?:-[A-Za-z]|F|[A-Za-z-[{DateTokenizer.Specifiers}]])")]
    private static partial Regex StrftimeOnlyCode();

    [GeneratedRegex("2006|[0-9]{1,2}")]
    private static partial Regex GoCode();
}
