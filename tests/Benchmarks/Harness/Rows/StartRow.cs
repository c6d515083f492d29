namespace Benchmarks.Rows;

internal sealed class StartRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        await using var startup = await Startup.PrepareAsync(bench);
        var ours = new Contender("TransferWorker", Role.Ours, () => startup.MeasureAsync(OurWorker.Native, Startup.IdleTime));
        yield return new Table(
            "Start and idle",
            "From spawning the native executable to the first 200 from /readyz, "
            + $"and its resident memory after {Startup.IdleTime.TotalSeconds} s of polling an empty queue.",
            [Startup.Ready, Startup.Idle, Startup.Size],
            await bench.CompareAsync(ours));
    }
}
