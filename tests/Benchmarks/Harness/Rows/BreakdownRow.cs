using Benchmarks.Contenders.Operations;
using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class BreakdownRow : IRow
{
    private const int MessagesADay = 18_000_000;
    private const int FileSize = 200_000;

    // Enough to open every connection and fill every pool.
    private const int WarmUps = 300;

    private static readonly Metric Sqs = new("SocketsHttpHandler: SQS", Unit.Bytes);
    private static readonly Metric Put = new("SocketsHttpHandler: PUT", Unit.Bytes);
    private static readonly Metric Get = new("SocketsHttpHandler: GET", Unit.Bytes);
    private static readonly Metric Rest = new("Our code", Unit.Bytes);
    private static readonly Metric Total = new("Total", Unit.Bytes);
    private static readonly Metric Daily = new("At 18 million a day", Unit.Bytes);

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var lines = await Bench.OnceAsync(
            new("An archived message of 1 KB", Role.Ours, () => MeasureAsync(bench, count => Job.Archive(count), bench.Scaled(4_000), Events.Size, source: null)),
            new("A transferred file of 200 KB", Role.Ours, () => MeasureAsync(
                bench, count => bench.Origin.Transfer(count, FileSize), bench.Scaled(2_000), FileSize, bench.Origin.FolderUrl(FileSize) + Noise.Name(0))));
        yield return new Table(
            "Where one message's allocation comes from",
            "By differences, with start-up taken out. The total is the native worker's. The SocketsHttpHandler columns are bare requests on the JIT, "
            + "with every header made beforehand: a receive and a delete that ten messages share, and a PUT and a GET, 32 at once. "
            + "Our code is the rest, which includes any batch that the worker sends less than full.",
            [Sqs, Put, Get, Rest, Total, Daily],
            lines);
    }

    private static async Task<Sample> MeasureAsync(Bench bench, Func<int, Job> jobOf, int count, int size, string? source)
    {
        var order = new Order { Size = size, Source = source ?? "", WarmUps = WarmUps, Count = count, Concurrency = OurWorker.DefaultWorkers };
        var sample = new Sample
        {
            [Total] = await MarginalAsync(job => OurWorker.Native.RunAsync(bench, job)),
            [Sqs] = await MeasureQueueCallsAsync(bench, jobOf, count),
            [Put] = (await bench.RepeatAsync("put-bare", order, Job.Files(WarmUps + count, size)))[AllocatedEach],
            [Get] = source is null ? 0 : (await Peers.RepeatAsync("get-bare", order))[AllocatedEach],
        };
        sample[Rest] = sample[Total] - sample[Sqs] - sample[Put] - sample[Get];
        sample[Daily] = sample[Total] * MessagesADay;
        return sample;

        async Task<double> MarginalAsync(Func<Job, Task<Sample>> run) => ((await run(jobOf(WarmUps + count)))[Allocated] - (await run(jobOf(WarmUps)))[Allocated]) / count;
    }

    private static async Task<double> MeasureQueueCallsAsync(Bench bench, Func<int, Job> jobOf, int count)
    {
        const int BatchSize = BareQueueCalls.BatchSize;
        var order = new Order { WarmUps = WarmUps / BatchSize, Count = count / BatchSize };
        var job = jobOf((order.WarmUps + order.Count) * BatchSize) with { Objects = [] };
        var sample = await bench.RunAsync(job, async backend =>
        {
            var calls = await Peers.RepeatAsync("queue-bare", order with { QueueUrl = backend.QueueUrls[0] });
            if (await backend.CountMessagesAsync() > 0)
            {
                throw new InvalidDataException("The bare calls left messages in the queue.");
            }

            return calls;
        });
        return sample[Allocated] / (order.Count * BatchSize);
    }
}
