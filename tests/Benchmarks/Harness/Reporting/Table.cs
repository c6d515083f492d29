using System.Text.Json.Serialization;

namespace Benchmarks.Reporting;

internal enum Role
{
    Ours,

    /// <summary>What our lines' ratios are taken to.</summary>
    Peer,

    /// <summary>Shown for scale, and left out of ratios and the chart.</summary>
    Reference,
}

/// <summary>One contender's runs.</summary>
internal sealed record Line(string Name, Role Role, List<Sample> Samples)
{
    /// <summary>The median.</summary>
    public double this[Metric metric]
    {
        get
        {
            var sorted = Samples.Select(sample => sample[metric]).Order().ToList();
            return (sorted[sorted.Count / 2] + sorted[(sorted.Count - 1) / 2]) / 2;
        }
    }

    /// <summary>Half the range of the runs, as a share of the median.</summary>
    public double Spread(Metric metric) => (Samples.Max(sample => sample[metric]) - Samples.Min(sample => sample[metric])) / 2 / this[metric];
}

internal sealed record Target(string Goal, string Measured, bool IsMet)
{
    [JsonIgnore]
    public string Verdict => $"{(IsMet ? "Met" : "Missed")}: {Goal}. Measured: {Measured}.";

    public static Target AtMost(string what, double value, double limit, Unit unit) =>
        new($"{what} ≤ {Metric.Format(limit, unit)}", Metric.Format(value, unit), value <= limit);

    public static Target AtLeast(string what, double value, double limit, Unit unit) =>
        new($"{what} ≥ {Metric.Format(limit, unit)}", Metric.Format(value, unit), value >= limit);
}

internal sealed record Table(string Title, string Caption, Metric[] Columns, Line[] Lines)
{
    public Target[] Targets { get; init; } = [];

    public bool IsCharted { get; init; }

    /// <summary>A line's figure over the lowest of the peers'.</summary>
    public static double Ratio(Line line, IEnumerable<Line> lines, Metric metric) =>
        line[metric] / lines.Where(other => other.Role == Role.Peer).Select(peer => peer[metric]).DefaultIfEmpty(double.NaN).Min();
}
