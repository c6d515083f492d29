namespace Benchmarks;

internal sealed record Arguments(IReadOnlyList<string> Rows, int Runs = 3, double Scale = 1, string? Chart = null)
{
    public static bool TryParse(ReadOnlySpan<string> words, IReadOnlyCollection<string> knownRows, out Arguments parsed, out string? problem)
    {
        (parsed, problem) = (new Arguments([]), null);
        while (!words.IsEmpty && problem is null)
        {
            (parsed, problem) = words switch
            {
                ["--runs", var text, ..] when int.TryParse(text, out var runs) && runs >= 0 => (parsed with { Runs = runs }, null),
                ["--runs", ..] => (parsed, "--runs takes a whole number."),
                ["--scale", var text, ..] when double.TryParse(text, out var scale) && scale is >= 0.01 and <= 10 => (parsed with { Scale = scale }, null),
                ["--scale", ..] => (parsed, "--scale takes a number from 0.01 to 10."),
                ["--chart", var file, ..] when Directory.Exists(Path.GetDirectoryName(Path.GetFullPath(file, Environment.CurrentDirectory))) => (parsed with { Chart = file }, null),
                ["--chart", ..] => (parsed, "--chart takes a file in a folder that exists, from the repository's root."),
                [var row, ..] when knownRows.Contains(row) => (parsed with { Rows = [.. parsed.Rows, row] }, null),
                _ => (parsed, $"'{words[0]}' is neither a row nor an option."),
            };
            words = words[Math.Min(words.Length, words[0].StartsWith('-') ? 2 : 1)..];
        }

        return problem is null;
    }
}
