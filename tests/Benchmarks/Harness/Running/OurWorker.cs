namespace Benchmarks.Running;

/// <summary>The product, as users run it: a process with a config file.</summary>
internal sealed record OurWorker(string Program)
{
    public const int DefaultWorkers = 32;

    /// <summary>The time over which <see cref="Metric.Allocated"/> was counted.</summary>
    public static readonly Metric Lifetime = new("Lifetime", Unit.Seconds);

    public static OurWorker Native => new(Executable.Native);

    public int Workers { get; init; } = DefaultWorkers;

    /// <summary>A short poll shortens the shutdown. Null leaves the default.</summary>
    public TimeSpan? PollWait { get; init; } = TimeSpan.FromSeconds(1);

    /// <summary>More of the config's top level, as YAML.</summary>
    public string Settings { get; init; } = "";

    /// <summary>Also reads the metrics when half the queue is done, to see whether the large object heap grows after that.</summary>
    public bool WatchesLargeObjects { get; init; }

    public Dictionary<string, string?> Variables { get; init; } = [];

    /// <summary>Stops it, and adds the figures of its last log line.</summary>
    public static async Task<Sample> StopAsync(MeasuredProcess process) => AddSummary(await process.StopAsync(), process);

    public static Task WaitForMessagesLeftAsync(MeasuredProcess process, IBackend backend, int count) => process.WaitUntilAsync(async () =>
    {
        ThrowIfFailed(process);
        return await backend.CountMessagesAsync() <= count;
    });

    /// <summary>Measures it from its start until the queue is empty.</summary>
    public async Task<Sample> DrainAsync(Job job, IBackend backend)
    {
        using var folder = new TempFolder();
        await using var process = Start(job, backend, folder, port: 0);
        if (WatchesLargeObjects)
        {
            // The first scrape puts the exporter's own buffer there.
            await Scrape.TakeAsync(process);
        }

        await WaitForMessagesLeftAsync(process, backend, job.Count / 2);
        var halfway = WatchesLargeObjects ? await Scrape.TakeAsync(process) : null;
        await WaitForMessagesLeftAsync(process, backend, 0);
        var wall = process.Seconds;
        var scrape = await Scrape.TakeAsync(process);

        var sample = await StopAsync(process);
        sample[Metric.Wall] = wall;
        sample[Metric.FullCollections] = scrape.FullCollections;
        sample[Metric.LargeObjectHeap] = scrape.LargeObjectHeap;
        sample[Metric.LargeObjectGrowth] = halfway is null ? double.NaN : scrape.LargeObjectGrowthSince(halfway) / (job.Count / 2);
        sample[Metric.Pauses] = scrape.Pauses;
        sample[Metric.MemoryLimit] = scrape.MemoryLimit;
        return sample;
    }

    /// <summary>Lets it end by itself, which writes its last batches. The large object heap is watched from a quarter of the queue to three.</summary>
    public async Task<Sample> RunUntilEmptyAsync(Job job, IBackend backend)
    {
        using var folder = new TempFolder();
        await using var process = Start(job, backend, folder, port: 0, "--until-empty");
        await Scrape.TakeAsync(process);
        await WaitForMessagesLeftAsync(process, backend, job.Count * 3 / 4);
        var early = await Scrape.TakeAsync(process);
        await WaitForMessagesLeftAsync(process, backend, job.Count / 4);
        var late = await Scrape.TakeAsync(process);
        await WaitForMessagesLeftAsync(process, backend, 0);
        var wall = process.Seconds;

        var sample = AddSummary(await process.WaitForExitAsync(), process);
        sample[Metric.Wall] = wall;
        sample[Metric.LargeObjectGrowth] = (late.LargeObjectHeap - early.LargeObjectHeap) / (job.Count / 2);
        return sample;
    }

    /// <summary>Starts it with the job's route on each of the queues.</summary>
    public MeasuredProcess Start(Job job, IBackend backend, TempFolder folder, int port, params string[] flags)
    {
        var pollWait = PollWait is { } wait ? $"PollWait: {wait.TotalSeconds}s, " : "";
        var routes = backend.QueueUrls.Select((url, number) =>
            $"bench{number}: {{ Queue: '{url}', Destination: 's3://{Order.Bucket}', {pollWait}{job.Route} }}");
        var config = folder.Write("config.yaml", $$"""
            Workers: {{Workers}}
            Routes: { {{string.Join(", ", routes)}} }
            Sources: { {{job.Sources}} }
            {{Settings}}
            """);
        return new MeasuredProcess(Program, ["run", "--config", config, "--urls", $"http://127.0.0.1:{port}", .. flags], new Dictionary<string, string?>(Variables)
        {
            ["AWS_ENDPOINT_URL_S3"] = backend.S3Url,
            ["AWS_ENDPOINT_URL_SQS"] = new Uri(backend.QueueUrls[0]).GetLeftPart(UriPartial.Authority),
        });
    }

    public Task<Sample> RunAsync(Bench bench, Job job) => bench.RunAsync(job, backend => DrainAsync(job, backend));

    private static Sample AddSummary(Sample sample, MeasuredProcess process)
    {
        ThrowIfFailed(process);
        var summary = LogLines.Events(process.Child.Lines, "Summary").Single();
        sample[Metric.Allocated] = summary.GetProperty("allocatedBytes").GetInt64();
        sample[Metric.Collections] = summary.GetProperty("collections").GetInt64();
        sample[Lifetime] = summary.GetProperty("seconds").GetDouble();
        return sample;
    }

    private static void ThrowIfFailed(MeasuredProcess process)
    {
        if (process.Child.Lines.Any(line => line.Contains("\"failure\":", StringComparison.Ordinal)))
        {
            throw process.Failed("met a failure");
        }
    }
}
