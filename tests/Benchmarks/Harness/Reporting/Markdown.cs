namespace Benchmarks.Reporting;

internal static class Markdown
{
    public static string Of(Setup setup) => $"""
        Measured on {setup.Hardware}. The servers share those cores.
        {setup.Software}.
        A figure is the median of its runs, ± half their range. In brackets is its ratio to the peer's, or to the lower of two peers'.
        {(setup.Scale == 1 ? "" : $"**At {setup.Scale} of the full size, for which the targets are set.**\n")}

        """;

    public static string Of(Table table)
    {
        var runs = table.Lines[0].Samples.Count;
        string[] lines =
        [
            $"### {table.Title}",
            "",
            $"{table.Caption} {(runs == 1 ? "One run" : $"{runs} runs")}.",
            "",
            Cells(["", .. table.Columns.Select(column => column.Name)]),
            "|---|" + string.Concat(table.Columns.Select(_ => "--:|")),
            .. table.Lines.Select(line => Cells([line.Name, .. table.Columns.Select(column => Figure(table, line, column))])),
        ];
        return string.Join('\n', lines) + "\n\n";
    }

    private static string Cells(string[] cells) => $"| {string.Join(" | ", cells)} |";

    private static string Figure(Table table, Line line, Metric metric)
    {
        var (spread, ratio) = (line.Spread(metric), Table.Ratio(line, table.Lines, metric));
        return Metric.Format(line[metric], metric.Unit)
            + (line.Samples.Count > 1 && double.IsFinite(spread) && line[metric] > 0 ? $" ±{spread * 100:0}%" : "")
            + (line.Role == Role.Ours && double.IsFinite(ratio) && ratio > 0 ? $" ({Metric.Format(ratio, Unit.Times)})" : "");
    }
}
