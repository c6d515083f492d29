using System.Text.Json;

namespace Benchmarks.Contenders;

/// <summary>What only a process itself can know: how much it allocated, and what that made the collector do.</summary>
public readonly record struct HeapReport(long Allocated, int Collections, int FullCollections, long LargeObjectHeap)
{
    public const string Prefix = "heap ";

    private const int LargeObjectGeneration = 3;

    public static HeapReport Start() => new(GC.GetTotalAllocatedBytes(precise: true), GC.CollectionCount(0), GC.CollectionCount(2), 0);

    public void PrintChange()
    {
        var now = Start();
        var largeObjects = GC.GetGCMemoryInfo().GenerationInfo[LargeObjectGeneration].SizeAfterBytes;
        var change = new HeapReport(now.Allocated - Allocated, now.Collections - Collections, now.FullCollections - FullCollections, largeObjects);
        Console.WriteLine(Prefix + JsonSerializer.Serialize(change, HarnessJson.Default.HeapReport));
    }
}
