namespace TransferWorker.Platform;

/// <summary>The memory at which this process would be killed.</summary>
internal static class MemoryLimit
{
    private static readonly string[] ControlGroupFiles = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

    // In a container the runtime reports only the three quarters that it allows the heap. "No limit" reads as "max", or as 2^63.
    public static long Bytes { get; } = ControlGroupFiles.Where(File.Exists)
        .Select(file => long.TryParse(File.ReadAllText(file), out var limit) && limit < 1L << 60 ? limit : (long?)null)
        .FirstOrDefault() ?? GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;
}
