namespace Benchmarks.Reporting;

internal enum Unit
{
    Count,
    Seconds,
    Bytes,
    Memory,
    Percent,
    Times,
    Fraction,
}

/// <summary>A column of a table. A row may declare its own.</summary>
internal sealed record Metric(string Name, Unit Unit)
{
    public static readonly Metric Wall = new("Wall time", Unit.Seconds);
    public static readonly Metric Cpu = new("CPU time", Unit.Seconds);
    public static readonly Metric Allocated = new("Allocated", Unit.Bytes);
    public static readonly Metric WallEach = new("Time each", Unit.Seconds);
    public static readonly Metric CpuEach = new("CPU each", Unit.Seconds);
    public static readonly Metric AllocatedEach = new("Allocated each", Unit.Bytes);
    public static readonly Metric Rate = new("A second", Unit.Count);
    public static readonly Metric Collections = new("Collections", Unit.Count);
    public static readonly Metric FullCollections = new("Of gen 2", Unit.Count);
    public static readonly Metric Pauses = new("GC pauses", Unit.Seconds);
    public static readonly Metric LargeObjectHeap = new("Large object heap", Unit.Bytes);
    public static readonly Metric LargeObjectGrowth = new("Its growth each", Unit.Bytes);
    public static readonly Metric Peak = new("Peak memory", Unit.Memory);
    public static readonly Metric MemoryLimit = new("Limit it sees", Unit.Memory);

    public static string Format(double value, Unit unit) => (unit, Math.Abs(value)) switch
    {
        (_, var size) when !double.IsFinite(size) => "–",
        (Unit.Seconds, >= 1 or 0) => $"{ThreeDigits(value)} s",
        (Unit.Seconds, >= 1e-3) => $"{ThreeDigits(value * 1e3)} ms",
        (Unit.Seconds, >= 1e-6) => $"{ThreeDigits(value * 1e6)} µs",
        (Unit.Seconds, _) => $"{ThreeDigits(value * 1e9)} ns",
        (Unit.Bytes, >= 1e9) => $"{ThreeDigits(value / 1e9)} GB",
        (Unit.Bytes, >= 1e6) => $"{ThreeDigits(value / 1e6)} MB",
        (Unit.Bytes, >= 1e3) => $"{ThreeDigits(value / 1e3)} KB",
        (Unit.Bytes, _) => $"{value:0} B",
        (Unit.Memory, >= 1 << 30) => $"{ThreeDigits(value / (1 << 30))} GiB",
        (Unit.Memory, _) => $"{ThreeDigits(value / (1 << 20))} MiB",
        (Unit.Percent, _) => $"{value * 100:0.#}%",
        (Unit.Times, > 0 and < 0.01) => $"{value:0.0000}×",
        (Unit.Times, _) => $"{value:0.00}×",
        (Unit.Fraction, _) => $"{value:0.000}",
        _ => $"{value:N0}",
    };

    private static string ThreeDigits(double value) => Math.Abs(value) switch
    {
        >= 100 => $"{value:N0}",
        >= 10 => $"{value:0.#}",
        _ => $"{value:0.##}",
    };
}
