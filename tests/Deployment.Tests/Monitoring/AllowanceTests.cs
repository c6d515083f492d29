using System.Diagnostics;

namespace Deployment.Tests.Monitoring;

/// <summary>Measures what the real worker allocates, and plays hours of that through the rules.</summary>
public sealed class AllowanceTests(MinioServer minio, SqsServer sqs)
{
    [Fact]
    public async Task What_the_worker_really_allocates_raises_no_allocation_alert()
    {
        await using var load = await WorkerLoad.StartAsync(minio, sqs);
        await load.RunRoundAsync();

        var batched = await MeasureAsync(load, () => load.TransferAsync(Enumerable.Repeat(load.Photo(20_000), 500))) / 500;
        var alone = await MeasureAsync(load, async () =>
        {
            for (var i = 0; i < 30; i++)
            {
                await load.TransferAsync(load.Photo(20_000));
            }
        }) / 30;
        var failed = await MeasureAsync(load, () => load.TransferAsync(Enumerable.Repeat(load.MissingPhoto(), 50))) / 50;
        var perMiB = await MeasureAsync(load, () => load.TransferAsync(load.Photo(128 << 20))) / 128;
        var idling = Stopwatch.StartNew();
        var idle = await MeasureAsync(load, () => Task.Delay(TimeSpan.FromSeconds(5))) / idling.Elapsed.TotalSeconds / WorkerLoad.Routes.Length;

        Executable.Report($"Bytes allocated: {batched:N0} a message in a backlog, {alone:N0} alone, {failed:N0} a failure, {perMiB:N0} a MiB, {idle:N0} a second for an idle route");
        string[] failing = ["DeliveryBurnFast", "DeliveryBurnSlow", "DeadLetters"];
        await PlayAsync(new());
        await PlayAsync(new() { Stored = 60_000, Allocated = 60_000 * batched });
        await PlayAsync(new() { Stored = 1500, Allocated = 1500 * alone });
        await PlayAsync(new() { BusyWorkers = 1, Allocated = 6000 * perMiB });
        await PlayAsync(new() { DeadLettered = 60_000, Allocated = 60_000 * failed }, failing);

        Task PlayAsync(Minute minute, params string[] alerts) => new History(_ => minute) { IdleBytesPerSecond = idle }.AssertAlertsAsync(alerts, alerts);
    }

    private static async Task<double> MeasureAsync(WorkerLoad load, Func<Task> work)
    {
        var before = await AllocatedAsync();
        await work();
        return await AllocatedAsync() - before;

        async Task<double> AllocatedAsync() => OperationsPort.Value(await load.Port.ScrapeAsync(), "dotnet_gc_heap_total_allocated_bytes_total");
    }
}
