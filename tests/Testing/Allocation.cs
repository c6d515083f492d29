namespace Testing;

public static class Allocation
{
    /// <summary>The bytes this thread allocates in a thousand runs of an action that has been warmed up.</summary>
    public static long OfThousand(Action action)
    {
        // The least of three: the runtime itself may allocate once, when it recompiles a hot method.
        var least = long.MaxValue;
        for (var round = 0; round < 3; round++)
        {
            var before = GC.GetAllocatedBytesForCurrentThread();
            for (var i = 0; i < 1000; i++)
            {
                action();
            }

            least = Math.Min(least, GC.GetAllocatedBytesForCurrentThread() - before);
        }

        return least;
    }

    /// <summary>The bytes that the whole process allocates for each run of some work: the least of three rounds, as the first warms it up.</summary>
    public static async Task<long> OfEachAsync(int runs, Func<Task> work)
    {
        var least = long.MaxValue;
        for (var round = 0; round < 3; round++)
        {
            var before = GC.GetTotalAllocatedBytes(precise: true);
            for (var i = 0; i < runs; i++)
            {
                await work();
            }

            least = Math.Min(least, (GC.GetTotalAllocatedBytes(precise: true) - before) / runs);
        }

        return least;
    }

    /// <summary>The bytes that any thread puts on the large object heap while some work runs.</summary>
    public static async Task<long> OnLargeObjectHeapAsync(Func<Task> work)
    {
        const int LargeObjectHeap = 3;
        GC.Collect();
        var (before, collections) = (GC.GetGCMemoryInfo().GenerationInfo[LargeObjectHeap], GC.CollectionCount(2));
        var liveBefore = before.SizeAfterBytes - before.FragmentationAfterBytes;
        await work();

        // Only a full collection empties that heap, so without one all that was put there is still counted.
        Xunit.Assert.Equal(collections, GC.CollectionCount(2));
        GC.Collect();
        var after = GC.GetGCMemoryInfo().GenerationInfo[LargeObjectHeap];
        return after.SizeBeforeBytes - after.FragmentationBeforeBytes - liveBefore;
    }
}
