using System.Globalization;
using System.Text.Json;
using Benchmarks.Contenders.Operations;

namespace Benchmarks.Running;

/// <summary>Runs the contenders in Benchmarks.Contenders and Benchmarks.NativePeers.</summary>
internal static class Peers
{
    private static readonly Dictionary<string, string?> NoTiers = new() { ["DOTNET_TieredCompilation"] = "0", ["DOTNET_ReadyToRun"] = "0" };

    public static string Program { get; } =
        Path.Join(TestEnvironment.Root, "artifacts", "bin", "Benchmarks.Contenders", new DirectoryInfo(AppContext.BaseDirectory).Name, "Benchmarks.Contenders");

    /// <summary>Starts a conventional worker or gateway, which is compiled as ours is.</summary>
    public static MeasuredProcess StartNative(string contender, Order order) =>
        new(Tools.RequireFile(Path.Join(TestEnvironment.Root, "artifacts", "native-peers", "native-peers")), [contender, JsonSerializer.Serialize(order)]);

    /// <summary>Measures a native worker from its start until the queue is empty.</summary>
    public static async Task<Sample> DrainAsync(string contender, IBackend backend)
    {
        await using var process = StartNative(contender, new Order { S3Url = backend.S3Url, QueueUrl = backend.QueueUrls[0], Concurrency = OurWorker.DefaultWorkers });
        await process.WaitUntilAsync(async () => await backend.CountMessagesAsync() == 0);
        var wall = process.Seconds;
        var sample = await process.StopAsync();
        sample[Metric.Wall] = wall;
        return WithHeapReport(sample, process);
    }

    /// <summary>Measures an operation after its warm-up. Only the peak memory covers the whole process.</summary>
    public static async Task<Sample> RepeatAsync(string contender, Order order)
    {
        await using var process = Start(contender, order);
        await process.WaitForLineAsync(WarmLoop.Ready);
        var cpuBefore = process.CpuSecondsSoFar;
        await process.Child.Input.WriteLineAsync();
        var wall = double.Parse(await process.WaitForLineAsync(WarmLoop.SecondsPrefix), CultureInfo.InvariantCulture);
        var cpu = process.CpuSecondsSoFar - cpuBefore;
        process.Child.Input.Close();

        var sample = await process.WaitForExitAsync();
        (sample[Metric.Wall], sample[Metric.Cpu]) = (wall, cpu);
        return WithHeapReport(sample, process).Each(order.Count);
    }

    /// <summary>Likewise, against a new MinIO that must then hold the given objects.</summary>
    public static Task<Sample> RepeatAsync(this Bench bench, string contender, Order order, Job leftBehind) =>
        bench.RunAsync(leftBehind with { Count = order.Count }, backend => RepeatAsync(contender, order with { S3Url = backend.S3Url }));

    private static MeasuredProcess Start(string contender, Order order) => new(Program, [contender, JsonSerializer.Serialize(order)], order.CompilesOnce ? NoTiers : null);

    private static Sample WithHeapReport(Sample sample, MeasuredProcess process)
    {
        var heap = JsonSerializer.Deserialize<HeapReport>(process.LastLine(HeapReport.Prefix) ?? throw process.Failed("did not report its allocation"));
        (sample[Metric.Allocated], sample[Metric.LargeObjectHeap]) = (heap.Allocated, heap.LargeObjectHeap);
        (sample[Metric.Collections], sample[Metric.FullCollections]) = (heap.Collections, heap.FullCollections);
        return sample;
    }
}
