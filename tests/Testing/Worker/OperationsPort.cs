using System.Globalization;
using Xunit;

namespace Testing.Worker;

/// <summary>A worker's operations port, found from its log.</summary>
public sealed class OperationsPort(Func<IEnumerable<string>> log)
{
    private static readonly HttpClient Client = new();

    /// <summary>The sum of a metric's series that have all the given labels. It fails if there is none.</summary>
    public static double Value(string scrape, string metric, params string[] labels)
    {
        var series = scrape.Split('\n').Where(line => line.Split('{', ' ')[0] == metric && labels.All(line.Contains)).ToList();
        Assert.True(series.Count > 0, $"No series of {metric} has {string.Join(", ", labels)}:\n{scrape}");
        return series.Sum(line => double.Parse(line[(Math.Max(line.LastIndexOf('}'), metric.Length - 1) + 2)..].Split(' ')[0], CultureInfo.InvariantCulture));
    }

    public async Task<string> UrlAsync()
    {
        await Eventually.True(() => LogLines.Events(log(), "Started").Any());
        return LogLines.Events(log(), "Started").First().GetProperty("url").GetString()!;
    }

    public async Task<int> StatusAsync(string path)
    {
        using var response = await Client.GetAsync(await UrlAsync() + path);
        return (int)response.StatusCode;
    }

    public async Task<string> ScrapeAsync() => await Client.GetStringAsync(await UrlAsync() + "/metrics");
}
