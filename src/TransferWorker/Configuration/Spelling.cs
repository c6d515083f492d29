namespace TransferWorker.Configuration;

internal static class Spelling
{
    private const int MaxComparedLength = 64;

    /// <summary>"Did you mean…" for a near miss, and otherwise the whole list.</summary>
    public static string Suggest(string written, IReadOnlyCollection<string> known)
    {
        var wanted = written[..Math.Min(written.Length, MaxComparedLength)].ToLowerInvariant();
        var (nearest, distance) = known
            .Select(name => (Name: name, Distance: EditDistance(wanted, name.ToLowerInvariant())))
            .MinBy(candidate => candidate.Distance);
        var isTypo = distance <= Math.Max(2, wanted.Length / 3);
        if (isTypo || IsAbbreviation(wanted, nearest))
        {
            return $"Did you mean {nearest}?";
        }

        return $"The choices are {string.Join(", ", known)}.";
    }

    private static bool IsAbbreviation(string text, string name) =>
        text.Length > 2 && name.StartsWith(text, StringComparison.OrdinalIgnoreCase);

    /// <summary>The Levenshtein distance, with one row of its table at a time.</summary>
    private static int EditDistance(string left, string right)
    {
        var row = Enumerable.Range(0, right.Length + 1).ToArray();
        foreach (var letter in left)
        {
            var diagonal = row[0];
            row[0]++;
            for (var i = 1; i < row.Length; i++)
            {
                var insertOrDelete = Math.Min(row[i], row[i - 1]) + 1;
                var substitute = letter == right[i - 1] ? diagonal : diagonal + 1;
                diagonal = row[i];
                row[i] = Math.Min(insertOrDelete, substitute);
            }
        }

        return row[^1];
    }
}
