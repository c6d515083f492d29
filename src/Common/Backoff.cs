namespace Storage.Common;

internal static class Backoff
{
    /// <summary>Doubles with each attempt up to <paramref name="longest"/>, less a jitter of up to half.</summary>
    public static TimeSpan After(int attempt, TimeSpan first, TimeSpan longest, Random? random = null) =>
        TimeSpan.FromSeconds(Math.Min(first.TotalSeconds * Math.Pow(2, Math.Clamp(attempt - 1, 0, 30)), longest.TotalSeconds) * (1 + (random ?? Random.Shared).NextDouble()) / 2);
}
