namespace TransferWorker.Configuration;

internal static class Spelling
{
    /// <summary>"Did you mean…" for a near miss, and otherwise the whole list.</summary>
    public static string Suggest(string written, IReadOnlyCollection<string> known)
    {
        var wanted = written[..Math.Min(written.Length, 64)].ToLowerInvariant();
        var (name, distance) = known.Select(name => (name, distance: Distance(wanted, name.ToLowerInvariant()))).MinBy(candidate => candidate.distance);
        return distance <= Math.Max(2, wanted.Length / 3) || (wanted.Length > 2 && name.StartsWith(wanted, StringComparison.OrdinalIgnoreCase))
            ? $"Did you mean {name}?"
            : $"The choices are {string.Join(", ", known)}.";
    }

    private static int Distance(string left, string right)
    {
        var row = Enumerable.Range(0, right.Length + 1).ToArray();
        foreach (var letter in left)
        {
            var diagonal = row[0]++;
            for (var i = 1; i < row.Length; i++)
            {
                (diagonal, row[i]) = (row[i], Math.Min(Math.Min(row[i], row[i - 1]) + 1, diagonal + (letter == right[i - 1] ? 0 : 1)));
            }
        }

        return row[^1];
    }
}
