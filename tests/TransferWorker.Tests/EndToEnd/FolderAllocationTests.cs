namespace TransferWorker.Tests.EndToEnd;

[Collection(typeof(Alone))]
public sealed class FolderAllocationTests(MinioServer minio) : Rig
{
    [Theory]
    [InlineData(2000, 1000, 2000 * 8000)]
    [InlineData(30, 16_000_000, 30 * 16_000_000 / 100)]
    public async Task A_local_folder_stays_within_its_allocation_budget(int files, int length, long budget)
    {
        var (bucket, bytes) = (await minio.CreateBucketAsync(), new byte[length]);
        Parallel.For(0, files, file => Folder.Write($"tree/{file % 20}/{file}", bytes));
        UseS3(minio.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: '{{$relative}}'", $"Workers: 4\nSources: {{ s: {{ Prefix: 'file://{Folder["tree"]}' }} }}");
        await RunAsync("send --route r", input: Bodies.Url($"file://{Folder["tree"]}/"));

        var summary = LogLines.Events((await ChildProcess.RunAsync(Executable.Built, ["run", "--until-empty"], Variables!)).Split('\n'), "Summary").Single();

        Executable.Report($"{summary.GetProperty("message")}");
        Assert.Equal((long)files * length, summary.GetProperty("bytes").GetInt64());
        Assert.InRange(summary.GetProperty("allocatedBytes").GetInt64(), 1, budget);
    }
}
