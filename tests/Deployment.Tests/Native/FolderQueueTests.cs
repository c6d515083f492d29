namespace Deployment.Tests.Native;

public sealed class FolderQueueTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private const int Count = 200_000;

    // In a FIFO queue each has a group of its own, which costs the most memory.
    [Theory]
    [InlineData("queue")]
    [InlineData("queue.fifo")]
    public async Task Every_one_of_200_000_failing_messages_is_tried_within_the_promise(string name)
    {
        var queue = Directory.CreateDirectory(Folder[name]).FullName;
        for (var number = 0; number < Count; number++)
        {
            var header = $$"""{"version":1,"id":"{{number}}","sent":"{{DateTimeOffset.UtcNow:O}}","group":"{{number}}"}""";
            File.WriteAllText($"{queue}/{number:D19}-{number:x32}-{number:x16}.0.msg", header + "\n{}");
        }

        var route = $"Queue: 'file://{queue}', Action: archive, Destination: 'file://{Folder["store"]}', Key: '{{missing}}'";
        Variables["TRANSFER_WORKER_CONFIG"] = Folder.Write("config.yaml", $"Routes: {{ r: {{ {route}, RetryDelay: 15m }} }}");
        var worker = Start();

        await Eventually.True(() => !Directory.EnumerateFiles(queue, "*.0.msg").Any(), seconds: 400);

        // These messages leave the budget unused.
        Executable.Report($"{name}: peak {worker.PeakMemory / (double)MiB:F1} MiB.");
        Assert.InRange(worker.PeakMemory, 1, MemoryPromise.Base + MemoryPromise.FolderQueue);
    }
}
