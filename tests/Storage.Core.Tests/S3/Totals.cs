namespace Storage.Core.Tests.S3;

/// <summary>Records reports of progress, and fails on one that falls.</summary>
internal sealed class Totals : List<long>, IProgress<long>
{
    public void Report(long value)
    {
        Assert.InRange(value, this.LastOrDefault(), long.MaxValue);
        Add(value);
    }
}
