using System.Diagnostics;

namespace Deployment.Tests.Monitoring;

/// <summary>Measures what the real worker allocates, and plays that through the rules until the slowest alert would fire.</summary>
public sealed class AllowanceTests(MinioServer minio, SqsServer sqs)
{
    private const int MiB = 1 << 20;
    private const int Minutes = 70;

    [Fact]
    public async Task What_queue_routes_really_allocate_raises_no_allocation_alert()
    {
        await using var load = await WorkerLoad.StartAsync(minio, sqs);
        await load.RunRoundAsync();

        var batched = await MeasureAsync(load, "a message in a backlog", 500, () => load.SendAsync("photos", Enumerable.Repeat(load.Photo(20_000), 500)));
        var alone = await MeasureEachAsync(load, "a message alone", 40, () => load.SendAsync("photos", load.Photo(20_000)));
        var trickled = await MeasureAsync(load, "a message at 25 a second", 50, () => Task.WhenAll(Enumerable.Range(0, 50).Select(async i =>
        {
            await Task.Delay(40 * i);
            await load.SendAsync("photos", load.Photo(20_000));
        })));
        var failed = await MeasureAsync(load, "a failure", 50, () => load.SendAsync("photos", Enumerable.Repeat(load.MissingPhoto(), 50)));
        var perMiB = await MeasureAsync(load, "a MiB", 128, () => load.SendAsync("photos", load.Photo(128 * MiB)));
        var file = await MeasureAsync(load, "a file of a folder", 1000, () => load.SendAsync("photos", load.Folder(1000)));
        var image = await MeasureAsync(load, $"an image with {WorkerLoad.Renditions} renditions", 100, () => load.SendAsync("pictures", Enumerable.Repeat(load.Image(), 100)));
        var row = await MeasureAsync(load, "a row of a long log", 100_000, () => load.SendAsync("logs", load.Log(100_000)));
        var malformed = await MeasureAsync(load, "a malformed row", 10_000, () => load.SendAsync("logs", load.Log(10_000, malformed: 10_000)));
        var log = await MeasureAsync(load, "a log of 10 rows", 200, () => load.SendAsync("logs", Enumerable.Repeat(load.Log(10), 200)));
        var idle = await MeasureIdlingAsync(load, "a second of an idle route", WorkerLoad.QueueRoutes.Length);

        await PlayAsync(new());
        await PlayAsync(new() { Stored = 60_000, Allocated = 60_000 * batched });

        // Above four messages a second, they share their deletes.
        await PlayAsync(new() { Stored = 180, Allocated = 180 * alone });
        await PlayAsync(new() { Stored = 6000, Allocated = 6000 * trickled });
        await PlayAsync(new() { BusyWorkers = 1, Allocated = 6000 * perMiB });
        await PlayAsync(new() { DeadLettered = 60_000, Allocated = 60_000 * failed }, "DeliveryBurnFast", "DeliveryBurnSlow", "DeadLetters");
        await PlayAsync(new() { MoreObjects = 60_000, Allocated = 60_000 * file });
        await PlayAsync(new() { Stored = 60_000, MoreObjects = 60_000 * WorkerLoad.Renditions, Allocated = 60_000 * image });
        await PlayAsync(new() { Rows = 6e6, Allocated = 6e6 * row });
        await PlayAsync(new() { MalformedRows = 6e6, Allocated = 6e6 * malformed });
        await PlayAsync(new() { Stored = 60_000, Rows = 600_000, Allocated = 60_000 * log });

        Task PlayAsync(Minute minute, params string[] alerts) => new History(_ => minute, Minutes) { IdleBytesPerSecond = idle }.AssertAlertsAsync(alerts, alerts);
    }

    [Fact]
    public async Task What_the_gateway_really_allocates_raises_no_allocation_alert()
    {
        await using var load = await WorkerLoad.StartAsync(minio, sqs, hasQueues: false);
        await load.RunRoundAsync();
        var (small, large) = (new byte[1000], Payload.Bytes(1, 32 * MiB));
        await load.PutAsync("documents/large", large);

        var get = await MeasureEachAsync(load, "a GET", 50, () => load.GetAsync("documents/0.bin"));
        var missing = await MeasureEachAsync(load, "a 404", 20, () => load.Gateway.GetAsync("/files/documents/missing").GivesAsync(404));
        var put = await MeasureEachAsync(load, "a PUT", 50, () => load.PutAsync("documents/small", small));
        var image = await MeasureEachAsync(load, $"a PUT with {WorkerLoad.Renditions} renditions", 20, () => load.PutAsync("avatars/a.jpg", load.Jpeg));
        var file = await MeasureAsync(load, "a file of a form", 1000, () => load.PostFormAsync(1000, small));
        var list = await MeasureEachAsync(load, "a listing of 1,000", 3, () => load.GetAsync("documents"));
        double[] perMiB =
        [
            await MeasureAsync(load, "a MiB of a PUT", 32, () => load.PutAsync("documents/large", large)),
            await MeasureAsync(load, "a MiB of a form", 32, () => load.PostFormAsync(1, large)),
            await MeasureAsync(load, "a MiB of a GET", 32, () => load.GetAsync("documents/large")),
        ];
        var idle = await MeasureIdlingAsync(load, "a second of an idle gateway", 1);

        await PlayAsync(new());
        await PlayAsync(new() { Served = 60_000, ClientErrors = 60_000, Allocated = 60_000 * (get + missing) });
        await PlayAsync(new() { Operation = "put", Served = 6000, Allocated = 6000 * (put + ((image - put) / WorkerLoad.Renditions * 32)) });
        await PlayAsync(new() { Operation = "form", Served = 30, GatewaySeconds = 60, Allocated = 30_000 * file });
        await PlayAsync(new() { Operation = "list", Served = 600, Allocated = 600 * list });
        await PlayAsync(new() { GatewayBytes = 6000.0 * MiB, Allocated = 6000 * perMiB.Max() });

        Task PlayAsync(Minute minute) => new History(_ => minute, Minutes) { HasQueue = false, IdleBytesPerSecond = idle }.AssertAlertsAsync([], []);
    }

    private static Task<double> MeasureEachAsync(WorkerLoad load, string what, int count, Func<Task> work) => MeasureAsync(load, what, count, async () =>
    {
        for (var i = 0; i < count; i++)
        {
            await work();
        }
    });

    private static async Task<double> MeasureIdlingAsync(WorkerLoad load, string what, int routes)
    {
        var (before, idling) = (await AllocatedAsync(load), Stopwatch.StartNew());
        await Task.Delay(TimeSpan.FromSeconds(5));
        return Report(what, (await AllocatedAsync(load) - before) / idling.Elapsed.TotalSeconds / routes);
    }

    private static async Task<double> MeasureAsync(WorkerLoad load, string what, int count, Func<Task> work)
    {
        var before = await AllocatedAsync(load);
        await work();
        return Report(what, (await AllocatedAsync(load) - before) / count);
    }

    private static async Task<double> AllocatedAsync(WorkerLoad load) => OperationsPort.Value(await load.Port.ScrapeAsync(), "dotnet_gc_heap_total_allocated_bytes_total");

    private static double Report(string what, double bytes)
    {
        Executable.Report($"{bytes:N0} B for {what}");
        return bytes;
    }
}
