using Storage.Core.Buffers;
using TransferWorker.Telemetry;

namespace TransferWorker.Pipeline.Waiting;

/// <summary>Counts a route's waits that last, and logs one of each kind a minute.</summary>
internal sealed class LongWaits(BufferShare? buffers, RouteMetrics metrics, PipelineContext context)
{
    public static readonly TimeSpan Threshold = TimeSpan.FromSeconds(30);

    private static readonly TimeSpan LogInterval = TimeSpan.FromMinutes(1);

    private readonly Lock _lock = new();
    private TimeSpan _nextHostLogAt;
    private TimeSpan _nextBufferLogAt;

    public void RecordForHost(TimeSpan waited, string detail)
    {
        metrics.CountLongWaitForHost();
        if (TryClaimLog(ref _nextHostLogAt))
        {
            context.Log.LongWait(metrics.Route, Math.Floor(waited.TotalSeconds), "a turn at a host", detail);
        }
    }

    public void CheckBuffers()
    {
        var waited = buffers?.LongestWait ?? TimeSpan.Zero;
        if (waited < Threshold || !TryClaimLog(ref _nextBufferLogAt))
        {
            return;
        }

        metrics.CountLongWaitForBuffers();
        context.Log.LongWait(metrics.Route, Math.Floor(waited.TotalSeconds), "buffers", "Slow transfers hold its share. Raise MemoryBudget.");
    }

    private bool TryClaimLog(ref TimeSpan nextAt)
    {
        lock (_lock)
        {
            if (context.Now < nextAt)
            {
                return false;
            }

            nextAt = context.Now + LogInterval;
            return true;
        }
    }
}
