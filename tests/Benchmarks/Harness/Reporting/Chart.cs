using System.Xml.Linq;

namespace Benchmarks.Reporting;

/// <summary>A band of bars for each charted table. It has no background, and mid tones that show on light and dark pages.</summary>
internal static class Chart
{
    private const int LabelWidth = 180;
    private const int PanelWidth = 175;
    private const int LongestBar = 100;
    private const int LineHeight = 19;
    private const string OurColour = "#2f81f7";
    private const string Grey = "#768390";

    private static readonly XNamespace Svg = "http://www.w3.org/2000/svg";

    // A table shows the one of a panel's metrics that is among its columns, if every contender has a figure for it.
    private static readonly (string Title, Metric[] Metrics)[] Panels =
    [
        ("CPU time", [Metric.Cpu, Metric.CpuEach]),
        ("Allocated per item", [Metric.AllocatedEach]),
        ("Peak memory", [Metric.Peak]),
        ("Wall time", [Metric.Wall, Metric.WallEach]),
    ];

    public static string Draw(IReadOnlyList<RowResult> results)
    {
        var y = LineHeight;
        List<XElement> parts = [.. Panels.Select((panel, i) => Text(PanelLeft(i), y, panel.Title, isBold: true))];
        foreach (var table in results.SelectMany(result => result.Tables).Where(table => table.IsCharted))
        {
            parts.Add(Bar(0, y + 10, PanelLeft(Panels.Length), 1, Grey, opacity: 0.35));
            parts.Add(Text(0, y += 30, table.Title, isBold: true));
            var lines = table.Lines.Where(line => line.Role != Role.Reference).ToList();
            foreach (var line in lines)
            {
                parts.AddRange(DrawLine(table, line, lines, y += LineHeight));
            }
        }

        y += 12;
        foreach (var note in results.Select(result => Note(result.Setup)).Distinct().Prepend("Shorter is better. Each group of bars starts at zero and has its own scale."))
        {
            parts.Add(Text(0, y += LineHeight, note));
        }

        var (width, height) = (PanelLeft(Panels.Length), y + 10);
        var title = new XElement(Svg + "title", "CPU time, allocation, peak memory and wall time of TransferWorker and its peers");
        return Element("svg", ("width", width), ("height", height), ("viewBox", $"0 0 {width} {height}"), ("role", "img"), ("font-family", "Helvetica, Arial, sans-serif"), ("font-size", 13))
            .With(title, parts) + "\n";
    }

    private static IEnumerable<XElement> DrawLine(Table table, Line line, List<Line> lines, int y)
    {
        var (colour, opacity) = line.Role == Role.Ours ? (OurColour, 1) : (Grey, 0.6);
        yield return Text(0, y, line.Name, colour);
        for (var panel = 0; panel < Panels.Length; panel++)
        {
            if (Panels[panel].Metrics.FirstOrDefault(table.Columns.Contains) is { } metric && lines.TrueForAll(other => other[metric] >= 0))
            {
                var length = line[metric] == 0 ? 0 : Math.Max(1, (int)Math.Round(LongestBar * line[metric] / lines.Max(other => other[metric])));
                yield return Bar(PanelLeft(panel), y - 11, length, 13, colour, opacity);
                yield return Text(PanelLeft(panel) + length + 5, y, Metric.Format(line[metric], metric.Unit), colour);
            }
        }
    }

    private static string Note(Setup setup) => setup.Hardware + (setup.Scale == 1 ? "." : $", at {setup.Scale} of the full size.");

    private static int PanelLeft(int panel) => LabelWidth + (panel * PanelWidth);

    private static XElement Text(int x, int y, string text, string colour = Grey, bool isBold = false) =>
        Element("text", ("x", x), ("y", y), ("fill", colour), ("font-weight", isBold ? "bold" : "normal")).With(text);

    private static XElement Bar(int x, int y, int width, int height, string colour, double opacity) =>
        Element("rect", ("x", x), ("y", y), ("width", width), ("height", height), ("fill", colour), ("opacity", opacity));

    private static XElement Element(string name, params (string Name, object Value)[] attributes) =>
        new(Svg + name, attributes.Select(attribute => new XAttribute(attribute.Name, attribute.Value)));

    private static XElement With(this XElement element, params object[] content)
    {
        element.Add(content);
        return element;
    }
}
