using System.IO.Compression;
using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class BatchesRow : IRow
{
    private const long PeakLimit = (64 + 48) << 20;

    private static readonly Metric Growth = LargeObjectGrowth with { Name = "Large object growth each" };
    private static readonly Metric Puts = new("PUTs", Unit.Count);
    private static readonly Metric QueueCalls = new("SQS calls each", Unit.Fraction);
    private static readonly Metric Stored = new("Stored, of the input", Unit.Percent);

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var count = bench.Scaled(200_000);
        var lines = await bench.CompareAsync(Ours("TransferWorker", count, 1), Peer("Conventional batcher", count, 1), Ours("TransferWorker, zstd", count, 1, "zst", Role.Reference));
        yield return new Table(
            $"Batch {count:N0} events of 1 KB into one partition",
            "From the start of the process until the queue is empty, with the default limits and gzip at level 3. The events are varied JSON with random ids. "
            + "S3 and SQS are a minimal stand-in over plain HTTP, and every line of every object is checked. Both are native, with the same runtime settings. "
            + "Each writes its last batches when it finds the queue empty. The large object heap's size is compared at a quarter and at three quarters of the queue.",
            [Wall, Cpu, AllocatedEach, Growth, Peak, QueueCalls, Puts, Stored],
            lines)
        {
            Targets =
            [
                Target.AtMost("allocation a message", lines[0][AllocatedEach], 1000, Unit.Bytes),
                Target.AtMost("growth of the large object heap a message", lines[0][Growth], 1, Unit.Bytes),
                Target.AtMost("CPU against the conventional batcher", Table.Ratio(lines[0], lines, Cpu), 0.6, Unit.Times),
                Target.AtMost("peak memory", lines[0][Peak], PeakLimit, Unit.Memory),
                Target.AtMost("SQS calls a message", lines[0][QueueCalls], 0.21, Unit.Fraction),
                Target.AtMost("PUTs", lines[0][Puts], 50, Unit.Count),
            ],
        };

        var spread = await Bench.OnceAsync(
            Ours("TransferWorker, 100", count, 100),
            Peer("Conventional batcher, 100", count, 100) with { Role = Role.Reference },
            Ours("TransferWorker, 10,000", count, 10_000),
            Peer("Conventional batcher, 10,000", count, 10_000) with { Role = Role.Reference });
        yield return new Table("The same events in many partitions", "Each event goes to a random one.", [Wall, Cpu, AllocatedEach, Peak, Puts], spread)
        {
            Targets = [.. spread.Where(line => line.Role == Role.Ours).Select(line => Target.AtMost($"peak memory of {line.Name}", line[Peak], PeakLimit, Unit.Memory))],
        };
    }

    private static Contender Ours(string name, int count, int partitions, string extension = "gz", Role role = Role.Ours)
    {
        var job = CreateJob(count, partitions) with { Route = $"Action: archive, Key: '{VariedEvents.KeyTemplate}.{extension}', Batch: {{}}" };
        return new(name, role, () => MeasureAsync(job, partitions, backend => OurWorker.Native.RunUntilEmptyAsync(job, backend)));
    }

    private static Contender Peer(string name, int count, int partitions) =>
        new(name, Role.Peer, () => MeasureAsync(CreateJob(count, partitions), partitions, backend => Peers.DrainAsync("conventional-batches", backend)));

    private static Job CreateJob(int count, int partitions) =>
        new(count) { Messages = Enumerable.Range(0, count).Select(number => VariedEvents.Body(number, partitions)) };

    private static async Task<Sample> MeasureAsync(Job job, int partitions, Func<IBackend, Task<Sample>> run)
    {
        await using var standIn = new StandIn(job) { Contents = [] };
        standIn.Send(job.Count);
        GC.Collect();
        var sample = await run(standIn);
        sample[Growth] = sample[LargeObjectGrowth];
        sample[Puts] = standIn.Contents.Count;
        sample[QueueCalls] = (double)standIn.QueueCalls / job.Count;
        sample[Stored] = standIn.Contents.Sum(stored => (double)stored.Value.Length) / CheckAndSumLines(standIn.Contents, job.Count, partitions);
        return sample.Each(job.Count);
    }

    /// <summary>Throws unless each event is there once, unchanged, and in its partition.</summary>
    private static long CheckAndSumLines(IEnumerable<KeyValuePair<string, byte[]>> objects, int count, int partitions)
    {
        var (seen, bytes) = (new HashSet<int>(), 0L);
        foreach (var (key, content) in objects)
        {
            var stored = new MemoryStream(content);
            using var reader = new StreamReader(key.EndsWith(".gz", StringComparison.Ordinal) ? new GZipStream(stored, CompressionMode.Decompress) : new ZstdSharp.DecompressionStream(stored));
            var tenant = $"\"tenant\":\"{key.Split('/', '=')[1]}\"";
            while (reader.ReadLine() is { } line)
            {
                var number = VariedEvents.NumberOf(line);
                bytes += line.Length + 1;
                if (!seen.Add(number) || line != VariedEvents.Body(number, partitions) || !line.Contains(tenant, StringComparison.Ordinal))
                {
                    throw new InvalidDataException($"Event {number} in {key} is changed, misplaced, or there twice.");
                }
            }
        }

        return seen.Count == count ? bytes : throw new InvalidDataException($"{seen.Count} of {count} events were stored.");
    }
}
