using TransferWorker.Configuration;
using TransferWorker.Hosting;

namespace TransferWorker.Tests.Configuration;

public sealed class VariableTests : Rig
{
    public VariableTests() => ConfigureRoute("Action: transfer, Destination: store, Key: '{$name}'", $$"""
        Workers: 7
        Sources: { local: { Prefix: 'file://{{Folder.Root}}' } }
        Gateway: { Urls: 'http://127.0.0.1:0', Clients: { c: { Token: {{GatewayClient.Token}}, Routes: r } } }
        """);

    [Theory]
    [InlineData("GATEWAY", "10.0.0.1")]
    [InlineData("WORKERS", "auto")]
    [InlineData("LOGLEVEL", "TRACE")]
    [InlineData("SOURCES", "main.c util.c")]
    [InlineData("SOURCES", "")]
    [InlineData("ROUTES", "10.1.0.0/16")]
    [InlineData("LogLevel__Default", "Information")]
    [InlineData("Routes__0__UpstreamPath", "/api")]
    [InlineData("GATEWAY__CANARY_PORT", "tcp://10.0.0.1:80")]
    [InlineData("TRANSFER_WORKER_WORKERS", "333")]
    public async Task A_stray_variable_only_warns_and_its_value_is_not_shown(string name, string value)
    {
        Variables[name] = value;

        var settings = Load();

        Assert.Equal((7, 1, 1, true), (settings.Workers, settings.Routes.Count, settings.Sources.Count, settings.Gateway is not null));
        var warning = Assert.Single(settings.Warnings);
        Assert.Contains($"{name} is ignored", warning);
        Assert.True(value.Length == 0 || !warning.Contains(value));
        Assert.Contains(warning, await RunAsync("check"));
    }

    [Fact]
    public void The_service_links_of_Kubernetes_pass_in_silence()
    {
        Variables["GATEWAY_PORT"] = "tcp://10.0.0.1:80";
        Variables["WORKERS_SERVICE_HOST"] = "10.0.0.1";
        Variables["TRANSFER_WORKER_PORT"] = "tcp://10.0.0.1:80";
        Variables["TRANSFER_WORKER_GATEWAY_SERVICE_HOST"] = "10.0.0.1";

        Assert.Empty(Load().Warnings);
    }

    [Fact]
    public void A_prefixed_variable_wins()
    {
        Variables["workers"] = "3";
        Variables["TRANSFER_WORKER__WORKERS"] = "4";
        Variables["routes__r__queue"] = "plain";
        Variables["Transfer_Worker__Routes__r__Queue"] = "prefixed";

        var settings = Load();

        Assert.Equal((4, Folder["prefixed"]), (settings.Workers, settings.Routes[0].Queue!.Address));
        Assert.Empty(settings.Warnings);
    }

    [Theory]
    [InlineData("TRANSFER_WORKER__WORKERS", "auto", "not a whole number")]
    [InlineData("TRANSFER_WORKER__WROKERS", "4", "Did you mean Workers?")]
    [InlineData("TRANSFER_WORKER__GATEWAY", "10.0.0.1", "must be a group")]
    [InlineData("Routes__r__MaxAttempts", "many", "not a whole number")]
    [InlineData("MemoryBudget", "12MiB", "less than twice PartSize")]
    public void A_mistake_in_a_variable_that_is_meant_for_the_worker_is_an_error(string name, string value, string problem)
    {
        Variables[name] = value;

        var message = Assert.Throws<UsageException>(Load).Message;

        Assert.Contains($"(variable {name})", message);
        Assert.Contains(problem, message);
    }

    [Fact]
    public void Variables_without_the_prefix_can_stand_in_for_the_file()
    {
        Configure("");
        string[] variables =
        [
            "MemoryBudget=15MiB", "PartSize=5MiB", "Routes__a__Queue=q", "Routes__a__Action=archive", "Routes__a__Destination=store",
            "Routes__a__Key={$id}", "Routes__b__Action=transfer", "Routes__b__Destination=files", "Routes__b__Key={$name}",
            "Gateway__Urls__0=http://127.0.0.1:0", "Gateway__Timeout=5s", "Gateway__Clients__c__Routes=b",
            $"Gateway__Clients__c__Token={GatewayClient.Token}", "Sources__web__Prefix=https://", "Stores__r2__Buckets=media",
        ];
        foreach (var variable in variables)
        {
            Variables[variable.Split('=')[0]] = variable.Split('=')[1];
        }

        var settings = Load();

        Assert.Empty(settings.Warnings);
        Assert.Equal((15 << 20, 2, 5), (settings.MemoryBudget, settings.Routes.Count, settings.Gateway!.Limits.Timeout.Seconds));
    }

    [Fact]
    public void An_empty_variable_clears_a_setting_and_says_so()
    {
        Variables["GATEWAY"] = "";

        var settings = Load();

        Assert.Null(settings.Gateway);
        Assert.Contains("GATEWAY is empty", Assert.Single(settings.Warnings));
    }

    private Settings Load() => SettingsLoader.Load(null, Variables);
}
