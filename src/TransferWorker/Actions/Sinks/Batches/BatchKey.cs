using Storage.Core.Keys;
using TransferWorker.Model;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Handles <c>{$batch}</c>, whose value is known only at the write. Until then a key has a mark of the same length there.</summary>
internal static class BatchKey
{
    private const string Placeholder = "{$batch}";
    private const string Mark = "(the hash of this batch's lines)";

    /// <exception cref="FormatException">The template is malformed.</exception>
    public static KeyTemplate Parse(string template)
    {
        var marked = template.Replace(Placeholder, Mark, StringComparison.OrdinalIgnoreCase);
        if (marked.Contains("{$batch", StringComparison.OrdinalIgnoreCase) || marked.AsSpan().Count(Mark) > 1)
        {
            throw new FormatException("{$batch} may stand once, and takes no filter.");
        }

        if (marked.Contains(Mark, StringComparison.Ordinal))
        {
            RequireFixedEnding(marked);
        }

        return KeyTemplate.Parse(marked);
    }

    public static bool HasHash(KeyTemplate key) => key.ToString().Contains(Mark, StringComparison.Ordinal);

    /// <summary>The part of a key's fixed start that the hash cannot change either.</summary>
    public static string CutAtHash(string keyStart) => keyStart.Split(Mark)[0];

    public static string WithHash(string key, string hash)
    {
        var at = key.LastIndexOf(Mark, StringComparison.Ordinal);
        if (at < 0)
        {
            throw TransferException.BadMessage("Key: an |optional value is missing, and took {$batch} with it. Put it in an earlier segment.");
        }

        return string.Concat(key.AsSpan(0, at), hash, key.AsSpan(at + Mark.Length));
    }

    public static string Show(string key) => key.Replace(Mark, Placeholder, StringComparison.Ordinal);

    private static void RequireFixedEnding(string template)
    {
        if (template.EndsWith('}') || Path.GetExtension(template).ToUpperInvariant() is ".GZIP" or ".ZSTD")
        {
            throw new FormatException("Its ending chooses the compression. End it with .jsonl.gz, .jsonl.zst or .jsonl.");
        }

        var segmentStart = template.AsSpan(0, template.IndexOf(Mark, StringComparison.Ordinal)).LastIndexOf('/') + 1;
        if (template.AsSpan(segmentStart).Contains("optional}", StringComparison.OrdinalIgnoreCase))
        {
            throw new FormatException("An |optional value could take {$batch} or the ending with it. Put it in an earlier segment.");
        }
    }
}
