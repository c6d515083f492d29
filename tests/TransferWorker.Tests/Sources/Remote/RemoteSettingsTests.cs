using TransferWorker.Model;
using TransferWorker.Sources.Sftp;

namespace TransferWorker.Tests.Sources.Remote;

public sealed class RemoteSettingsTests : Rig
{
    private const string Key = "AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

    [Theory]
    [InlineData("SFTP://Feeds.Example.com/out/a%20b?.jpg", "sftp://feeds.example.com/out/a b?.jpg", 22)]
    [InlineData("sftp://host:22", "sftp://host/", 22)]
    [InlineData("sftp://[::1]:2222/a/../b/", "sftp://[::1]:2222/b/", 2222)]
    [InlineData("smb://nas_1/photos$/a.jpg", "smb://nas_1/photos$/a.jpg", 445)]
    [InlineData("smb://[::1]/share", "smb://[::1]/share", 445)]
    public void A_URL_is_normalised(string url, string shown, int port) => Assert.Equal((shown, port), (SourceAddress.Parse(url).ToString(), SourceAddress.Parse(url).Port));

    [Theory]
    [InlineData("sftp://user:hunter2@host/a")]
    [InlineData("sftp:///a")]
    [InlineData("sftp://host:/a")]
    [InlineData("sftp://host:0/a")]
    [InlineData("sftp://host:65536/a")]
    [InlineData("sftp://::1:22/a")]
    [InlineData("sftp://host/a%00")]
    [InlineData(@"smb://host\share/a")]
    [InlineData("smb://host/share/..%5Ca")]
    [InlineData("smb://host/share/a:stream")]
    public void A_malformed_URL_is_a_bad_message(string url)
    {
        var failure = Assert.Throws<TransferException>(() => SourceAddress.Parse(url)).Failure;

        Assert.Equal(Reason.BadMessage, failure.Reason);
        Assert.DoesNotContain("hunter2", failure.Detail);
    }

    [Theory]
    [InlineData("Prefix: 'sftp://'", "host or port is invalid")]
    [InlineData("Prefix: 'smb://host/', User: u", "names a share")]
    [InlineData("Prefix: 'smb://host/share/', Password: hunter2", "User")]
    [InlineData(@"Prefix: 'smb://host/share/', User: 'a\u', Domain: b", "names a domain already")]
    [InlineData("Prefix: 'smb://host/share/', User: u, HostKey: 'x AAAA'", "applies only to sftp://")]
    [InlineData("Prefix: 'sftp://host/', User: u", "unless there is a Password")]
    [InlineData("Prefix: 'sftp://host/', User: u, PrivateKey: hunter2", "not a private key")]
    [InlineData("Prefix: 'sftp://host/', User: u, Password: hunter2, HostKey: 'SHA256:short'", "Give a fingerprint")]
    [InlineData("Prefix: 'sftp://host/', User: u, Password: hunter2, Headers: { A: b }", "applies only to http://")]
    [InlineData("Prefix: 'https://host/', MaxConnections: 2", "applies only to sftp:// and smb://")]
    public async Task A_wrong_setting_is_explained(string source, string problem)
    {
        ConfigureRoute("Action: transfer, Destination: ./store, Key: '{$name}'", $"Sources: {{ s: {{ {source} }} }}");

        var output = await RunAsync("send --route r", status: 2);

        Assert.Contains(problem, output);
        Assert.DoesNotContain("hunter2", output);
    }

    [Theory]
    [InlineData("a.example.com,10.0.0.1 KEY comment", 22, true)]
    [InlineData("garbage\r\n\r\n*.EXAMPLE.com\tKEY\r\n", 22, true)]
    [InlineData("[a.example.com]:2222 KEY", 2222, true)]
    [InlineData("a.example.com KEY", 2222, false)]
    [InlineData("b.example.com KEY", 22, false)]
    [InlineData("#,a.example.com KEY", 22, false)]
    [InlineData("*.example.com,!a.* KEY", 22, false)]
    [InlineData("@cert-authority * KEY", 22, false)]
    [InlineData("@revoked * KEY\na.example.com KEY", 22, false)]
    [InlineData("|1|!|! KEY", 22, false)]
    public void Known_hosts_are_matched_as_ssh_does(string file, int port, bool isTrusted)
    {
        var keys = new HostKeys();

        keys.AddKnownHosts(file.Replace("KEY", $"ssh-ed25519 {Key}", StringComparison.Ordinal), "a.example.com", port);

        Assert.Equal(isTrusted, keys.Trusts(HostKeys.FingerprintOf(Convert.FromBase64String(Key))));
    }
}
