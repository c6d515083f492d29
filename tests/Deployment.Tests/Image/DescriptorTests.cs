using System.Text.Json;

namespace Deployment.Tests.Image;

/// <summary>What can be checked of the compose file and the workflow without a Docker engine or GitHub.</summary>
public sealed class DescriptorTests
{
    [Fact]
    public async Task Compose_mounts_files_that_exist_and_publishes_only_on_loopback()
    {
        var json = await ChildProcess.RunAsync(Tools.Require("linters/bin/docker-compose"), ["config", "--format", "json"], folder: TestEnvironment.Root);

        var services = JsonDocument.Parse(json).RootElement.GetProperty("services").EnumerateObject().Select(service => service.Value).ToList();
        Assert.Equal(5, services.Count);
        Assert.All(Each("volumes", "source"), source => Assert.True(Path.Exists(source), source));
        Assert.All(Each("ports", "host_ip"), address => Assert.Equal("127.0.0.1", address));

        IEnumerable<string?> Each(string list, string name) =>
            services.SelectMany(service => service.TryGetProperty(list, out var items) ? items.EnumerateArray().ToList() : []).Select(item => item.GetProperty(name).GetString());
    }

    [Fact]
    public async Task The_worker_accepts_the_config_that_compose_gives_it()
    {
        await using var worker = Executable.Start([], "--config", Path.Join(TestEnvironment.Root, "deploy/compose/transfer-worker.yaml"), "--urls", "http://127.0.0.1:0");

        Assert.Equal(200, await worker.Port().StatusAsync("/healthz"));
    }

    [Fact]
    public async Task The_workflow_passes_actionlint() =>
        Assert.Empty(await ChildProcess.RunAsync(Tools.Require("linters/bin/actionlint"), [".github/workflows/ci.yaml"], folder: TestEnvironment.Root));
}
