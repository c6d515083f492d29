using System.Runtime.InteropServices;
using System.Text.Json;

namespace Benchmarks.Reporting;

/// <summary>Where, and against what, figures were measured.</summary>
internal sealed record Setup(string Hardware, string Software, double Scale)
{
    public static async Task<Setup> DescribeAsync(double scale)
    {
        var processor = File.ReadLines("/proc/cpuinfo").FirstOrDefault(line => line.StartsWith("model name", StringComparison.Ordinal))?.Split(':', 2)[1].Trim();
        var memory = Metric.Format(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes, Unit.Memory);
        var fileSystem = (await ChildProcess.RunAsync("df", ["--output=fstype", Path.GetTempPath()])).Split('\n')[^1];
        using var fauxqs = JsonDocument.Parse(File.ReadAllText(Tools.Require("fauxqs/node_modules/fauxqs/package.json")));
        string[] software =
        [
            RuntimeInformation.FrameworkDescription, .. Packages("AWSSDK.S3", "AWSSDK.SQS", "Minio"), Pins("clients"), Pins("minio"), $"fauxqs {fauxqs.RootElement.GetProperty("version")}",
        ];
        return new Setup(
            $"{Environment.ProcessorCount} cores of {processor ?? $"{RuntimeInformation.ProcessArchitecture}"}, {memory}, {RuntimeInformation.OSDescription}, data on {fileSystem}",
            string.Join(", ", software),
            scale);
    }

    private static string Pins(string tool) => File.ReadAllText(Tools.Require($"{tool}/.pins")).Trim().Replace(" ", ", ").Replace('=', ' ');

    private static List<string> Packages(params string[] names)
    {
        using var dependencies = JsonDocument.Parse(File.ReadAllText(Peers.Program + ".deps.json"));
        var libraries = dependencies.RootElement.GetProperty("libraries").EnumerateObject().Select(library => library.Name.Split('/'));
        return [.. libraries.Where(library => names.Contains(library[0])).Select(library => string.Join(' ', library))];
    }
}
