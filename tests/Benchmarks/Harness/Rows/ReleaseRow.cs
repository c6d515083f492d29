using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

/// <summary>Today's native executable beside the last release's. They take turns, so that both meet the same noise.</summary>
internal sealed class ReleaseRow : IRow
{
    private const double MaxRatio = 1.1;

    // Multiples of --runs. Single runs differ by more than the target allows, and many short turns even that out best.
    private const int StartRuns = 30;
    private const int QueueRuns = 12;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        await using (var startup = await Startup.PrepareAsync(bench))
        {
            yield return Compare(
                "Start",
                "From spawning the native executable to the first 200 from /readyz.",
                [Startup.Ready],
                await bench.CompareCloselyAsync(StartRuns, Both(worker => startup.MeasureAsync(worker, TimeSpan.Zero))));
            yield return Compare(
                "Idle",
                $"Resident memory after {Startup.IdleTime.TotalSeconds} s of polling an empty queue.",
                [Startup.Idle],
                await bench.CompareAsync(Both(worker => startup.MeasureAsync(worker, Startup.IdleTime))));
        }

        var archive = Job.Archive(bench.Scaled(5_000));
        yield return await CompareQueueAsync(bench, $"Archive {archive.Count:N0} messages of 1 KB", archive);

        var transfer = bench.Origin.Transfer(bench.Scaled(1_000), 200_000);
        yield return await CompareQueueAsync(bench, $"Transfer {transfer.Count:N0} × 200 KB from HTTP", transfer);
    }

    // The stand-in needs no setup and little CPU, which leaves time for more runs and disturbs them less.
    private static async Task<Table> CompareQueueAsync(Bench bench, string title, Job job) => Compare(
        title,
        $"32 at once, over the whole life of the process. {StandIn.Description}",
        [AllocatedEach, CpuEach],
        await bench.CompareCloselyAsync(QueueRuns, Both(worker => StandIn.RunAsync(worker, job, TimeSpan.Zero))));

    private static Table Compare(string title, string caption, Metric[] metrics, Line[] lines)
    {
        return new Table($"{title}, beside the release", caption, metrics, lines) { Targets = Array.ConvertAll(metrics, NotMuchWorse) };

        Target NotMuchWorse(Metric metric) =>
            Target.AtMost($"\"{metric.Name}\" against the release", Table.Ratio(lines[0], lines, metric), MaxRatio, Unit.Times);
    }

    private static Contender[] Both(Func<OurWorker, Task<Sample>> measure)
    {
        var release = new OurWorker(Variable("RELEASE_EXECUTABLE"));
        return
        [
            new("This build", Role.Ours, () => measure(OurWorker.Native)),
            new($"Release {Variable("RELEASE_COMMIT")}", Role.Peer, () => measure(release)),
        ];
    }

    private static string Variable(string name) =>
        Environment.GetEnvironmentVariable(name) ?? throw new InvalidOperationException($"{name} is not set. Run scripts/bench release.");
}
