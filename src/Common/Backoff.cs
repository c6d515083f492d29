namespace Storage.Common;

internal static class Backoff
{
    private const int MaxDoublings = 30;

    /// <summary>Doubles with each attempt up to <paramref name="max"/>, less a jitter of up to half.</summary>
    public static TimeSpan After(int attempt, TimeSpan first, TimeSpan max, Random? random = null)
    {
        var doublings = Math.Clamp(attempt - 1, 0, MaxDoublings);
        var seconds = Math.Min(first.TotalSeconds * Math.Pow(2, doublings), max.TotalSeconds);
        var jitter = (random ?? Random.Shared).NextDouble();
        return TimeSpan.FromSeconds(seconds * (1 + jitter) / 2);
    }
}
