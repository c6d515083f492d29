namespace Benchmarks.Reporting;

/// <summary>The figures of one run, by their metrics' names. One that was not measured reads as NaN.</summary>
internal sealed class Sample : Dictionary<string, double>
{
    public double this[Metric metric]
    {
        get => this.GetValueOrDefault(metric.Name, double.NaN);
        set
        {
            if (double.IsFinite(value))
            {
                this[metric.Name] = value;
            }
        }
    }

    /// <summary>Adds the figures for one of the items that the run handled.</summary>
    public Sample Each(int items)
    {
        this[Metric.WallEach] = this[Metric.Wall] / items;
        this[Metric.CpuEach] = this[Metric.Cpu] / items;
        this[Metric.Rate] = items / this[Metric.Wall];

        // Rounded, as the loop around millions of calls allocates a few bytes itself.
        this[Metric.AllocatedEach] = Math.Round(this[Metric.Allocated] / items, 1);
        return this;
    }
}
