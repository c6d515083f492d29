using Amazon.SQS;
using Amazon.SQS.Model;
using DotNet.Testcontainers.Builders;

namespace Testing.Servers;

/// <summary>The fauxqs emulator. It checks no signature, and is laxer than SQS: scripted replies cover the difference.</summary>
public sealed class SqsServer : TestServer
{
    public AmazonSQSClient Sdk => field ??= new(TestEnvironment.AccessKey, TestEnvironment.SecretKey, new AmazonSQSConfig { ServiceURL = Url, AuthenticationRegion = "us-east-1" });

    public async Task<TestQueue> CreateQueueAsync(bool fifo = false, string? name = null, Dictionary<string, string>? attributes = null)
    {
        await StartAsync();
        name = (name ?? $"q{Guid.NewGuid():N}") + (fifo ? ".fifo" : "");
        attributes ??= [];
        if (fifo)
        {
            attributes["FifoQueue"] = "true";
        }

        var created = await Sdk.CreateQueueAsync(new CreateQueueRequest(name) { Attributes = attributes });

        // The emulator's own URL has a host name that not every machine resolves.
        return new TestQueue(Sdk, Url + new Uri(created.QueueUrl).AbsolutePath);
    }

    /// <summary>A queue that moves a message to <paramref name="target"/> rather than deliver it more often.</summary>
    public async Task<TestQueue> CreateRedrivingQueueAsync(TestQueue target, int maxReceives, bool fifo = false)
    {
        var arn = (await Sdk.GetQueueAttributesAsync(target.Url, ["QueueArn"])).QueueARN;
        return await CreateQueueAsync(fifo, attributes: new() { ["RedrivePolicy"] = $$"""{"deadLetterTargetArn":"{{arn}}","maxReceiveCount":{{maxReceives}}}""" });
    }

    protected override ChildProcess StartProcess() => Tools.StartServer(Tools.Require("node/bin/node"), [Tools.Require("fauxqs/serve.js"), "127.0.0.1", $"{Port}"]);

    protected override ContainerBuilder DescribeContainer() => new ContainerBuilder("node:22.22.3-alpine")
        .WithResourceMapping(DirectoryPath.Of(Path.Join(TestEnvironment.Root, "tests", "Testing", "fauxqs")), DirectoryPath.Of("/fauxqs"))
        .WithWorkingDirectory("/fauxqs")
        .WithCommand("sh", "-c", $"npm ci --ignore-scripts && exec node serve.js 0.0.0.0 {Port}");

    protected override async Task ProbeAsync()
    {
        using var client = new HttpClient();
        await client.GetStringAsync($"{Url}/health");
    }
}
