using System.Text;
using System.Text.RegularExpressions;

namespace TransferWorker.Model;

/// <summary>Makes text from messages, servers and exceptions fit for a log line or a dead letter's attribute.</summary>
internal static partial class SafeText
{
    private const int MaxLength = 1000;

    // Bounds the work of the patterns, and leaves room for what they remove.
    private const int MaxScannedLength = 20 * MaxLength;

    /// <summary>One bounded line of valid Unicode, without any URL's password or query.</summary>
    public static string Clean(string text)
    {
        var scanned = text[..Math.Min(text.Length, MaxScannedLength)];
        var redacted = Redact(scanned);
        return OneLine(redacted.Length <= MaxLength ? redacted : redacted[..MaxLength] + "…");
    }

    /// <summary>The text without any URL's password or query.</summary>
    public static string Redact(string text) => UrlQuery().Replace(UrlLogin().Replace(text, "://"), "$1");

    public static string OneLine(string text)
    {
        var line = new StringBuilder(text.Length);
        foreach (var rune in text.EnumerateRunes())
        {
            var isUnprintable = Rune.IsControl(rune) || rune.Value is 0xFFFE or 0xFFFF;
            line.Append(isUnprintable ? " " : rune.ToString());
        }

        return line.ToString();
    }

    [GeneratedRegex(@"://[^/\s]*@")]
    private static partial Regex UrlLogin();

    // Also for a URL without its scheme, as web pages have them.
    [GeneratedRegex(@"((?:https?:|(?<![\w:/]))//[^\s?]{0,2000})\?\S*", RegexOptions.IgnoreCase)]
    private static partial Regex UrlQuery();
}
