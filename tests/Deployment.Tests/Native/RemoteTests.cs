namespace Deployment.Tests.Native;

public sealed class RemoteTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    [Theory]
    [InlineData("sftp", 16)]
    [InlineData("sftp", 64)]
    [InlineData("smb", 16)]
    [InlineData("smb", 64)]
    public async Task A_folder_of_large_and_small_files_arrives_within_the_promise(string scheme, int budgetMiB)
    {
        await using FileServer server = scheme == "sftp" ? new OpenSshServer() : new SambaServer();
        await server.StartAsync();
        var sizes = Enumerable.Range(0, 540).Select(seed => seed < 40 ? 12_000_000 : 200_000).ToList();
        foreach (var (seed, size) in sizes.Index())
        {
            Directory.CreateDirectory($"{server.Files}/{size}");
            File.WriteAllBytes($"{server.Files}/{size}/{seed}.bin", Payload.Bytes(seed, size));
        }

        Configure("Action: transfer, Key: '{$name}'", $"remote: {{ Prefix: '{server.UrlOfFiles()}/', {server.Login} }}", $"MemoryBudget: {budgetMiB}MiB");
        await Queue.SendAsync([Bodies.Url($"{server.UrlOfFiles()}/")]);

        var output = await RunAsync(0, "run", "--until-empty");

        var summary = LogLines.Events(output.Split('\n'), "Summary").Single();
        var peak = summary.GetProperty("peakMemoryBytes").GetInt64();
        Executable.Report($"{scheme} in {budgetMiB} MiB: peak {peak / (double)MiB:F1} MiB. {summary.GetProperty("message")}");
        Assert.Equal(sizes.Sum(), summary.GetProperty("bytes").GetInt64());
        Assert.Equal(Payload.Hash(0, sizes[0]), await Bucket.HashAsync("0.bin"));
        Assert.Equal(Payload.Hash(539, sizes[539]), await Bucket.HashAsync("539.bin"));
        Assert.InRange(peak, 1, (budgetMiB * MiB) + MemoryPromise.Base + MemoryPromise.RemoteSource);
    }
}
