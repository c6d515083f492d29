using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

/// <summary>Whole folders, each named by one message.</summary>
internal sealed class TreeRow(Func<Task<TreeSource>> start, bool listsOnly = false) : IRow
{
    private const int SmallSize = 10_000;
    private const int LargeSize = 16_000_000;
    private const int FilesInAFolder = 10;
    private const int FoldersInAFolder = 3;

    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        await using var source = await start();
        var (smallCount, largeCount) = (bench.Scaled(21_000), bench.Scaled(200));
        var small = Write(source, "small", smallCount, SmallSize);

        var last = Noise.Name(smallCount - 1);
        var listing = small with { Route = $"{small.Route}, Include: '{last}'", Objects = small.Objects.TakeLast(1) };
        var lines = await bench.CompareAsync(Ours(listing), Rclone(listing, "small", $"--include={last}"));
        yield return new Table($"List {smallCount:N0} files {source.Where}", "The same tree, with a filter that takes one of its deepest files.", [Wall, Cpu, AllocatedEach, Peak], lines)
        {
            Targets = [AsFastAsRclone(lines)],
        };

        if (listsOnly)
        {
            yield break;
        }

        var tenth = Write(source, "tenth", Math.Max(1, smallCount / 10), SmallSize);
        lines = await bench.CompareAsync(Ours(small), Rclone(small, "small"), Ours(tenth) with { Name = "TransferWorker, a tenth of the tree", Role = Role.Reference });
        yield return new Table(
            $"{smallCount:N0} × 10 KB {source.Where}",
            $"A tree with {FilesInAFolder} files and {FoldersInAFolder} folders in each folder, 32 files at once. rclone's extra requests and checksums are off.",
            [Wall, Cpu, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                AsFastAsRclone(lines),
                Target.AtMost("peak memory against a tenth of the tree", lines[0][Peak] / lines[2][Peak], 1.1, Unit.Times),
                .. source.IsLocal ? [Target.AtMost("allocated for each file", lines[0][AllocatedEach], 8000, Unit.Bytes)] : Array.Empty<Target>(),
            ],
        };

        var large = Write(source, "large", largeCount, LargeSize);
        lines = await bench.CompareAsync(Ours(large), Rclone(large, "large"));
        yield return new Table($"{largeCount:N0} × 16 MB {source.Where}", "32 files at once.", [Wall, Cpu, AllocatedEach, Collections, Peak], lines)
        {
            IsCharted = true,
            Targets = [AsFastAsRclone(lines), Target.AtMost("allocated for each file", lines[0][AllocatedEach], LargeSize * (source.IsLocal ? 0.001 : 0.01), Unit.Bytes)],
        };

        Contender Ours(Job job) => new("TransferWorker", Role.Ours, () => OurWorker.Native.RunAsync(bench, job));

        Contender Rclone(Job job, string folder, params string[] options) =>
            new("rclone", Role.Peer, () => bench.RunAsync(job with { Messages = [] }, backend => RcloneAsync([source.Remote + folder, .. source.Options, .. options], backend)));
    }

    private static Target AsFastAsRclone(Line[] lines) => Target.AtMost("wall time against rclone", Table.Ratio(lines[0], lines, Wall), 1, Unit.Times);

    private static string PathOf(int folder) => folder == 0 ? "" : $"{PathOf((folder - 1) / FoldersInAFolder)}{folder}/";

    private static Job Write(TreeSource source, string name, int count, long size)
    {
        var objects = Enumerable.Range(0, count).Select(seed => ExpectedObject.File(seed, size) with { Key = PathOf(seed / FilesInAFolder) + Noise.Name(seed) });
        foreach (var (seed, file) in objects.Index())
        {
            var path = Path.Join(source.Folder, name, file.Key);
            Directory.CreateDirectory(Path.GetDirectoryName(path)!);
            Noise.WriteFile(path, seed, size);
        }

        return new Job(count)
        {
            Messages = [Bodies.Url($"{source.Url}/{name}/")],
            Objects = objects,
            Route = "Action: transfer, Key: '{$relative}'",
            Sources = $"tree: {{ Prefix: '{source.Url}/', {source.Login} }}",
        };
    }

    private static Task<Sample> RcloneAsync(string[] source, IBackend backend) => MeasuredProcess.RunAsync(
        Tools.Require("clients/bin/rclone"),
        [
            "copy", .. source, $":s3:{Order.Bucket}", "--config=", "--s3-provider=Minio", "--s3-env-auth", $"--s3-endpoint={backend.S3Url}",
            $"--transfers={OurWorker.DefaultWorkers}", $"--s3-upload-concurrency={Order.PartConcurrency}", $"--s3-chunk-size={Order.PartSize}B",
            "--no-check-dest", "--s3-no-check-bucket", "--s3-no-head", "--s3-disable-checksum", "--ignore-checksum",
        ]);
}
