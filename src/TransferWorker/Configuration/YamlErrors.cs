using System.Text.RegularExpressions;

namespace TransferWorker.Configuration;

/// <summary>Finds the line to blame for a syntax error. The parser often names another if the cause is one that editors hide.</summary>
internal static partial class YamlErrors
{
    public static string NoBreakSpace(long line) =>
        $"Line {line} has a no-break space, as text copied from a web page can. Replace it with a plain space.";

    public static string Describe(string text, string parserMessage, long reportedLine, long lastScannedLine)
    {
        var scanned = text.ReplaceLineEndings("\n").Split('\n').Take((int)lastScannedLine).ToArray();
        if (parserMessage.Contains(" tab ", StringComparison.Ordinal))
        {
            // An earlier tab was allowed where it stood, or the scanner would have stopped there.
            var index = Array.FindLastIndex(scanned, line => line.TrimStart(' ', '-').StartsWith('\t'));
            return $"Line {(index >= 0 ? index + 1 : lastScannedLine)} is indented with a tab, which is not valid YAML. Use spaces.";
        }

        var noBreakIndex = Array.FindIndex(scanned, MisplacedNoBreakSpace().IsMatch);
        if (noBreakIndex >= 0)
        {
            return NoBreakSpace(noBreakIndex + 1);
        }

        var fenceIndex = Array.FindIndex(scanned, line => line.StartsWith("```", StringComparison.Ordinal));
        if (fenceIndex >= 0)
        {
            return $"Line {fenceIndex + 1} is a Markdown code fence, which is not valid YAML. Remove the lines that start with ```.";
        }

        return $"Line {reportedLine} is not valid YAML. Indent with spaces, and put templates in quotes: Key: \"{{a}}/{{b}}\". "
            + parserMessage;
    }

    // In the indentation, or right after a name's colon.
    [GeneratedRegex(@"^[ -]*([\w.-]+:)?\u00A0")]
    private static partial Regex MisplacedNoBreakSpace();
}
