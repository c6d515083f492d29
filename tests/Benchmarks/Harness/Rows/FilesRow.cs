using static Benchmarks.Reporting.Metric;

namespace Benchmarks.Rows;

internal sealed class FilesRow : IRow
{
    public async IAsyncEnumerable<Table> RunAsync(Bench bench)
    {
        var (count, size) = (bench.Scaled(2_000), bench.ScaledSize(1L << 30));
        yield return await CompareAsync(bench, $"{count:N0} × 200 KB from files", count, 200_000);
        yield return await CompareAsync(bench, $"1 × {Format(size, Unit.Memory)} from a file", 1, size);
    }

    private static async Task<Table> CompareAsync(Bench bench, string title, int count, long size)
    {
        using var folder = new TempFolder();
        for (var seed = 0; seed < count; seed++)
        {
            Noise.WriteFile(folder[Noise.Name(seed)], seed, size);
        }

        var lines = await bench.CompareAsync(
            new("TransferWorker", Role.Ours, () => OurWorker.Native.RunAsync(bench, Job.Transfer(count, size, new Uri(folder.Root + "/").AbsoluteUri))),
            new("s5cmd", Role.Peer, () => bench.RunAsync(Job.Files(count, size), backend => S5cmdAsync(folder.Root, backend))),
            new("rclone", Role.Peer, () => bench.RunAsync(Job.Files(count, size), backend => RcloneAsync(folder.Root, backend))));
        return new Table(
            title,
            "32 files at once, or four parts of 8 MiB. Only TransferWorker also receives and deletes a message for each file. rclone's extra requests and its MD5 of a whole large file are off.",
            [Wall, Cpu, AllocatedEach, Collections, Peak],
            lines)
        {
            IsCharted = true,
            Targets =
            [
                Target.AtMost("CPU against the better peer", Table.Ratio(lines[0], lines, Cpu), 1, Unit.Times),
                Target.AtMost("wall time against the better peer", Table.Ratio(lines[0], lines, Wall), 1, Unit.Times),
            ],
        };
    }

    private static Task<Sample> S5cmdAsync(string folder, IBackend backend) => MeasuredProcess.RunAsync(
        Tools.Require("clients/bin/s5cmd"), "--endpoint-url", backend.S3Url, "--log", "error", "--numworkers", $"{OurWorker.DefaultWorkers}",
        "cp", "--concurrency", $"{Order.PartConcurrency}", "--part-size", $"{Order.PartSize >> 20}", $"{folder}/*", $"s3://{Order.Bucket}/");

    private static Task<Sample> RcloneAsync(string folder, IBackend backend) => MeasuredProcess.RunAsync(
        Tools.Require("clients/bin/rclone"), "copy", folder, $":s3:{Order.Bucket}", "--config=", "--s3-provider=Minio", "--s3-env-auth", $"--s3-endpoint={backend.S3Url}",
        $"--transfers={OurWorker.DefaultWorkers}", $"--s3-upload-concurrency={Order.PartConcurrency}", $"--s3-chunk-size={Order.PartSize}B",
        "--no-check-dest", "--s3-no-check-bucket", "--s3-no-head", "--s3-disable-checksum", "--ignore-checksum");
}
