namespace TransferWorker.Telemetry;

/// <summary>The memory at which this process would be killed.</summary>
internal static class MemoryLimit
{
    // "No limit" reads as "max", or as nearly 2^63.
    private const long Unlimited = 1L << 60;

    private static readonly string[] ControlGroupFiles = ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"];

    // In a container the runtime reports only the three quarters that it allows the heap.
    public static long Bytes { get; } = ReadControlGroup() ?? GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;

    private static long? ReadControlGroup()
    {
        var file = Array.Find(ControlGroupFiles, File.Exists);
        if (file is null || !long.TryParse(File.ReadAllText(file), out var limit))
        {
            return null;
        }

        return limit < Unlimited ? limit : null;
    }
}
