namespace Benchmarks.Running;

/// <summary>The product, as users run it: a process with a config file.</summary>
internal sealed record OurWorker(string Program)
{
    public const int DefaultWorkers = 32;

    public static OurWorker Native => new(Executable.Native);

    public static OurWorker Jit => new(Executable.Built);

    public int Workers { get; init; } = DefaultWorkers;

    /// <summary>Also reads the metrics when half the queue is done, to see whether the large object heap grows after that.</summary>
    public bool WatchesLargeObjects { get; init; }

    public Dictionary<string, string?> Variables { get; init; } = [];

    /// <summary>Measures it from its start until the queue is empty.</summary>
    public async Task<Sample> DrainAsync(Job job, IBackend backend)
    {
        using var folder = new TempFolder();
        await using var process = Start(job, backend, folder, port: 0);
        if (WatchesLargeObjects)
        {
            // The first scrape puts the exporter's own buffer there.
            await process.Child.Port().ScrapeAsync();
        }

        await WaitForMessagesLeftAsync(process, backend, job.Count / 2);
        var halfway = WatchesLargeObjects ? await process.Child.Port().ScrapeAsync() : null;
        await WaitForMessagesLeftAsync(process, backend, 0);
        var wall = process.Seconds;
        var scrape = await process.Child.Port().ScrapeAsync();

        var sample = await process.StopAsync();
        var summary = LogLines.Events(process.Child.Lines, "Summary").Single();
        sample[Metric.Wall] = wall;
        sample[Metric.Allocated] = summary.GetProperty("allocatedBytes").GetInt64();
        sample[Metric.Collections] = summary.GetProperty("collections").GetInt64();
        sample[Metric.FullCollections] = Collections(scrape, "gen2");
        sample[Metric.LargeObjectHeap] = LargeObjectHeap(scrape);
        sample[Metric.LargeObjectGrowth] = halfway is null ? double.NaN : LargeObjectGrowth(halfway, scrape) / (job.Count / 2);
        sample[Metric.Pauses] = OperationsPort.Value(scrape, "dotnet_gc_pause_time_seconds_total");
        sample[Metric.MemoryLimit] = OperationsPort.Value(scrape, "transfer_memory_limit_bytes");
        return sample;
    }

    public MeasuredProcess Start(Job job, IBackend backend, TempFolder folder, int port)
    {
        // A short poll only shortens the shutdown.
        var config = folder.Write("config.yaml", $$"""
            Workers: {{Workers}}
            Routes:
              bench: { Queue: "{{backend.QueueUrl}}", Destination: "s3://{{Order.Bucket}}", PollWait: 1s, {{job.Route}} }
            Sources: { {{job.Sources}} }
            """);
        return new MeasuredProcess(Program, ["run", "--config", config, "--urls", $"http://127.0.0.1:{port}"], new Dictionary<string, string?>(Variables)
        {
            ["AWS_ENDPOINT_URL_S3"] = backend.S3Url,
            ["AWS_ENDPOINT_URL_SQS"] = new Uri(backend.QueueUrl).GetLeftPart(UriPartial.Authority),
        });
    }

    public Task<Sample> RunAsync(Bench bench, Job job) => bench.RunAsync(job, backend => DrainAsync(job, backend));

    private static Task WaitForMessagesLeftAsync(MeasuredProcess process, IBackend backend, int count) => process.WaitUntilAsync(async () =>
        process.Child.Lines.Any(line => line.Contains("\"failure\":", StringComparison.Ordinal)) ? throw process.Failed("met a failure") : await backend.CountMessagesAsync() <= count);

    private static double Collections(string scrape, params string[] generation) => OperationsPort.Value(scrape, "dotnet_gc_collections_total", generation);

    private static double LargeObjectHeap(string scrape) => OperationsPort.Value(scrape, "dotnet_gc_last_collection_heap_size_bytes", "loh");

    // The size is as of the last collection, and one of gen 2 would have freed what we are looking for.
    private static double LargeObjectGrowth(string before, string after) =>
        Collections(after) > Collections(before) && Collections(after, "gen2") == Collections(before, "gen2") ? LargeObjectHeap(after) - LargeObjectHeap(before) : double.NaN;
}
