using System.Diagnostics;

namespace TransferWorker.Cli;

/// <summary>What the process has used up to a moment, or between two.</summary>
internal sealed record ProcessUsage(TimeSpan Time, long AllocatedBytes, int Collections)
{
    public static long PeakMemory
    {
        get
        {
            using var process = Process.GetCurrentProcess();
            return Math.Max(process.PeakWorkingSet64, process.WorkingSet64);
        }
    }

    public static ProcessUsage Measure() => new(Stopwatch.GetElapsedTime(0), GC.GetTotalAllocatedBytes(precise: true), GC.CollectionCount(0));

    public ProcessUsage Since(ProcessUsage start) =>
        new(Time - start.Time, AllocatedBytes - start.AllocatedBytes, Collections - start.Collections);
}
