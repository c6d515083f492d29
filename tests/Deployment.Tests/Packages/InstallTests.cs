namespace Deployment.Tests.Packages;

public sealed class InstallTests(MinioServer s3, SqsServer sqs)
{
    [Fact]
    public async Task Packages_from_a_tagged_clone_work_outside_any_checkout()
    {
        var (bucket, queue) = (await s3.CreateBucketAsync(), await sqs.CreateQueueAsync());
        using var folder = new TempFolder();
        var variables = new Dictionary<string, string?>
        {
            ["AWS_ENDPOINT_URL_S3"] = s3.Url,
            ["AWS_ENDPOINT_URL_SQS"] = sqs.Url,
            ["ASPNETCORE_URLS"] = "http://127.0.0.1:0",
            ["MSBUILDDISABLENODEREUSE"] = "1",
            ["UseSharedCompilation"] = "false",
            ["RunAnalyzers"] = "false",
        };
        await RunAsync("git", "clone", "--quiet", new Uri(TestEnvironment.Root).AbsoluteUri, "clone");
        await RunAsync("git", "-C", "clone", "tag", "v99.8.7");
        await RunAsync("dotnet", "pack", "clone", "--output", "packages");
        Directory.Delete(folder["clone"], recursive: true);

        Assert.Equal(["Storage.Core.99.8.7.nupkg", "transfer-worker.99.8.7.nupkg"], Directory.GetFiles(folder["packages"]).Select(Path.GetFileName).Order(StringComparer.Ordinal));
        await RunAsync("dotnet", "tool", "install", "transfer-worker", "--tool-path", "tools", "--source", "packages");
        var tool = folder["tools/transfer-worker"];
        Assert.StartsWith("99.8.7", await RunAsync(tool, "--version"));
        Assert.Contains("Stored ", await RunAsync(tool, "demo"));

        folder.Write("transfer-worker.yaml", $$"""Routes: { r: { Queue: "{{queue}}", Action: archive, Destination: "s3://{{bucket}}", Key: "{name}.json" } }""");
        await RunAsync(tool, "send", "--route", "r", folder.Write("message.json", """{"name":"first"}"""));
        await RunAsync(tool, "run", "--until-empty");
        Assert.Equal("""{"name":"first"}""", await bucket.TextAsync("first.json"));

        Task<string> RunAsync(string program, params string[] arguments) => ChildProcess.RunAsync(program, arguments, variables, folder.Root);
    }
}
