namespace TransferWorker.Actions.Sinks.Index;

/// <summary>The start of a bulk action's line, which names the index.</summary>
/// <remarks>Rows are only roughly in order, so each hour of the day has one.</remarks>
internal sealed class ActionStartCache(IndexName index)
{
    private readonly (long Hour, byte[]? Bytes)[] _byHourOfDay = new (long, byte[]?)[TimeSpan.HoursPerDay];

    public byte[] GetOrAdd(DateTime time)
    {
        var hour = index.HasDate ? time.Ticks / TimeSpan.TicksPerHour : 0;
        ref var entry = ref _byHourOfDay[hour % TimeSpan.HoursPerDay];
        if (entry.Bytes is null || entry.Hour != hour)
        {
            entry.Hour = hour;
            entry.Bytes = index.ActionStart(time);
        }

        return entry.Bytes;
    }
}
