using System.Text;
using System.Text.RegularExpressions;

namespace TransferWorker.Model;

/// <summary>Makes text from messages, servers and exceptions fit for a log line or a dead letter's attribute.</summary>
internal static partial class SafeText
{
    private const int MostCharacters = 1000;

    /// <summary>One bounded line of valid Unicode, without any URL's password or query.</summary>
    public static string Clean(string text)
    {
        var redacted = UrlQuery().Replace(UrlLogin().Replace(text[..Math.Min(text.Length, 20 * MostCharacters)], "://"), "$1");
        return OneLine(redacted.Length <= MostCharacters ? redacted : redacted[..MostCharacters] + "…");
    }

    public static string OneLine(string text)
    {
        var line = new StringBuilder(text.Length);
        foreach (var rune in text.EnumerateRunes())
        {
            line.Append(Rune.IsControl(rune) || rune.Value is 0xFFFE or 0xFFFF ? " " : rune.ToString());
        }

        return line.ToString();
    }

    [GeneratedRegex(@"://[^/\s]*@")]
    private static partial Regex UrlLogin();

    [GeneratedRegex(@"(https?://[^\s?]{0,2000})\?\S*", RegexOptions.IgnoreCase)]
    private static partial Regex UrlQuery();
}
