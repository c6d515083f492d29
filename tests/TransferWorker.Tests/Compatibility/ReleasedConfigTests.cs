namespace TransferWorker.Tests.Compatibility;

public sealed class ReleasedConfigTests : ReleaseRig
{
    public static TheoryData<string> Examples => [.. FilesIn(Fixture("configs"))];

    [Theory]
    [MemberData(nameof(Examples))]
    public Task An_example_loads(string example) => LoadsAsync($"configs/{example}");

    [Fact]
    public async Task A_config_with_every_setting_loads()
    {
        Restore("inputs/secrets", "secrets");
        Folder.Write("secrets/ca.pem", TestCertificate.CertificatePem);
        Folder.Write("secrets/key.pem", TestCertificate.KeyPem);
        Variables["Sources__inline-key__PrivateKey"] = TestCertificate.KeyPem;

        await LoadsAsync("inputs/every-setting.yaml");
    }

    // "check" would contact all that the config names. Sending to an added folder queue loads it, and contacts nothing.
    private async Task LoadsAsync(string config)
    {
        Configure(File.ReadAllText(Fixture(config)));
        Variables["Routes__added__Queue"] = "added";
        Variables["Routes__added__Action"] = "archive";
        Variables["Routes__added__Destination"] = "store";
        Variables["Routes__added__Key"] = "{$id}";

        Assert.Contains("Sent 1 message", await RunAsync("send --route added", input: "{}"));
    }
}
