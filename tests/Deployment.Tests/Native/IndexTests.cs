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
}
