namespace Benchmarks.Running;

/// <summary>What our worker's metrics say of its memory at one moment.</summary>
internal sealed class Scrape(string text)
{
    public double Allocated => OperationsPort.Value(text, "dotnet_gc_heap_total_allocated_bytes_total");

    public double Collections => OperationsPort.Value(text, "dotnet_gc_collections_total");

    public double FullCollections => OperationsPort.Value(text, "dotnet_gc_collections_total", "gen2");

    /// <summary>As of the last collection, and unknown before the first.</summary>
    public double LargeObjectHeap => Collections == 0 ? double.NaN : OperationsPort.Value(text, "dotnet_gc_last_collection_heap_size_bytes", "loh");

    public double Pauses => OperationsPort.Value(text, "dotnet_gc_pause_time_seconds_total");

    public double MemoryLimit => OperationsPort.Value(text, "transfer_memory_limit_bytes");

    public static async Task<Scrape> TakeAsync(MeasuredProcess worker) => new(await worker.Child.Port().ScrapeAsync());

    /// <summary>Scrapes until their garbage causes a collection, which brings <see cref="LargeObjectHeap"/> up to date.</summary>
    public static async Task<Scrape> TakeAfterCollectionAsync(MeasuredProcess worker)
    {
        var before = await TakeAsync(worker);
        await worker.WaitUntilAsync(async () => (await TakeAsync(worker)).Collections > before.Collections, TimeSpan.Zero);
        return await TakeAsync(worker);
    }

    /// <summary>Unknown without a collection in between, or with one of gen 2, which would have freed what we are looking for.</summary>
    public double LargeObjectGrowthSince(Scrape before) =>
        Collections > before.Collections && FullCollections == before.FullCollections ? LargeObjectHeap - before.LargeObjectHeap : double.NaN;
}
