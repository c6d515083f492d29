namespace TransferWorker.Tests.EndToEnd;

[Collection(typeof(Alone))]
public sealed class FolderAllocationTests(MinioServer minio) : Rig
{
    private const string Allocated = "dotnet_gc_heap_total_allocated_bytes_total";

    [Theory]
    [InlineData(1000, 1000, 8000)]
    [InlineData(20, 16_000_000, 24_000)]
    public async Task A_file_of_a_local_folder_stays_within_its_allocation_budget(int files, int length, int budget)
    {
        var (bucket, bytes) = (await minio.CreateBucketAsync(), new byte[length]);
        Parallel.For(0, files, file => Folder.Write($"tree/{file % 4}/{file}", bytes));
        UseS3(minio.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: '{{$relative}}'", $"Workers: 4\nLogLevel: debug\nSources: {{ s: {{ Prefix: 'file://{Folder["tree"]}' }} }}");
        await using var worker = Executable.Start(Variables);

        await TransferAsync(1);

        // Each reading includes a scrape, so the second difference takes that out.
        var (warm, measured, idle) = (await ReadAsync(), await TransferAsync(2), await ReadAsync());

        Executable.Report($"{(measured - warm - (idle - measured)) / files:N0} B a file");
        Assert.InRange((measured - warm - (idle - measured)) / files, 1000, budget);

        async Task<double> TransferAsync(int round)
        {
            await RunAsync("send --route r", input: Bodies.Url($"file://{Folder["tree"]}/"));
            await Eventually.True(() => LogLines.Events(worker.Lines, "Completed").Count() == round);
            return await ReadAsync();
        }

        async Task<double> ReadAsync() => OperationsPort.Value(await worker.Port().ScrapeAsync(), Allocated);
    }
}
