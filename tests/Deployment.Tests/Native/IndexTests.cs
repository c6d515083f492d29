namespace Deployment.Tests.Native;

public sealed class IndexTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    [Fact]
    public async Task Logs_are_indexed_and_one_ten_times_as_large_takes_the_same_memory()
    {
        var lines = 0;
        await using var cluster = new ScriptedServer(async exchange =>
        {
            Interlocked.Add(ref lines, (await exchange.ReadBodyAsync()).AsSpan().Count((byte)'\n'));
            await exchange.ReplyAsync(200, """{"errors":false}""");
        });
        Configure($"Action: index, Destination: '{cluster.Url}', Index: 'logs-{{date:yyyy.MM}}', AwsService: es", $"logs: {{ Prefix: 's3://{Bucket}' }}");

        var (small, large) = (await PeakOfAsync(100_000), await PeakOfAsync(1_000_000));

        Executable.Report($"Peak: {small / (double)MiB:F1} MiB, and {large / (double)MiB:F1} MiB for ten times the rows.");
        Assert.Equal(2 * 1_100_002, lines);
        Assert.InRange(large, 1, small + (8 * MiB));

        async Task<long> PeakOfAsync(int rows)
        {
            await Bucket.PutAsync("log.gz", [.. CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, rows)), .. CloudFrontLogs.Gzip("""{"timestamp":"1"}""")]);
            await Queue.SendAsync(Bodies.S3Event(Bodies.Record(Bucket, "log.gz")));
            return LogLines.Events((await RunAsync(0, "run", "--until-empty")).Split('\n'), "Summary").Single().GetProperty("peakMemoryBytes").GetInt64();
        }
    }

    [Fact]
    public async Task Logs_on_every_worker_stay_within_the_promise()
    {
        const int Logs = 64;
        await using var cluster = new ScriptedServer(async exchange =>
        {
            await exchange.ReadBodyAsync();
            await exchange.ReplyAsync(200, """{"errors":false}""");
        });
        Configure($"Action: index, Destination: '{cluster.Url}', Index: 'logs-{{date:yyyy.MM}}'", $"logs: {{ Prefix: 's3://{Bucket}' }}");

        // A row near the limit makes each reader's buffers as large as they get.
        var longRow = CloudFrontLogs.Row(1).Replace("/page/", "/" + new string('p', 120_000));
        await Bucket.PutAsync("log.gz", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 10_000) + longRow + string.Concat(Enumerable.Range(0, 20_000).Select(CloudFrontLogs.Row))));
        await Queue.SendAsync(Enumerable.Repeat(Bodies.S3Event(Bodies.Record(Bucket, "log.gz")), Logs));

        var output = await RunAsync(0, "run", "--until-empty");

        var summary = LogLines.Events(output.Split('\n'), "Summary").Single();
        var peak = summary.GetProperty("peakMemoryBytes").GetInt64();
        Executable.Report($"index: peak {peak / (double)MiB:F1} MiB. {summary.GetProperty("message")}");
        Assert.InRange(peak, 1, MemoryPromise.DefaultBudget + MemoryPromise.Base + MemoryPromise.Indexing);
    }
}
