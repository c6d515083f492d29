using System.Security.Cryptography;
using TransferWorker.Sources.Sftp;

namespace TransferWorker.Tests.Sources.Remote;

public sealed class SftpTests(OpenSshServer shared) : RemoteContractTests<OpenSshServer>(shared)
{
    protected override string WrongLogin
    {
        get
        {
            using var key = ECDsa.Create(ECCurve.NamedCurves.nistP256);
            return $"User: {FileServer.User}, PrivateKeyFile: '{Folder.Write("stranger", key.ExportECPrivateKeyPem())}', HostKey: '{Fingerprint("ed25519")}'";
        }
    }

    private string UserAndKey => $"User: {FileServer.User}, PrivateKeyFile: '{Shared.KeyFile("user")}'";

    [Fact]
    public async Task A_link_may_lead_anywhere_inside_the_prefix_and_nowhere_outside()
    {
        Put("a");
        Put("../outside/secret");
        File.CreateSymbolicLink(Local("alias"), "a");
        File.CreateSymbolicLink(Local("out"), "../outside/secret");
        Directory.CreateSymbolicLink(Local("up"), "../outside");

        await TransfersAsync("alias");
        foreach (var name in (string[])["out", "up/secret", "up/", @"x\..\..\outside\secret"])
        {
            await FailsAsync("Permanent source/not_allowed", Url(name));
        }

        Assert.Contains("2 of 4 files", (await FailsAsync("Permanent source/not_allowed", Url(""))).Detail);
        Assert.Equal(["a", "alias"], StoredFiles);
    }

    [Fact]
    public async Task The_prefix_itself_may_be_a_link_that_is_swapped()
    {
        Put("monday/a", seed: 1);
        Put("tuesday/a", seed: 2);
        Directory.CreateSymbolicLink(Local("today"), "monday");
        Prefix += "today/";
        ConfigureSource(Server.Login);
        await TransfersAsync("a", seed: 1);

        File.Delete(Local("today"));
        Directory.CreateSymbolicLink(Local("today"), "tuesday");

        await TransfersAsync("a", seed: 2);
    }

    [Fact]
    public async Task A_pipe_is_refused_without_blocking_the_server_and_a_name_in_another_encoding_is_explained()
    {
        await ChildProcess.RunAsync("sh", ["-c", @"mkfifo pipe; ln -s pipe alias; mkdir old; : >old/$(printf 'caf\351')"], folder: Local(""));

        await FailsAsync("Permanent source/unsupported", Url("pipe"));
        await FailsAsync("Permanent source/unsupported", Url("alias"));
        var misnamed = await FailsAsync("Permanent source/not_found", Url("old/"));

        await ChildProcess.RunAsync("rm", ["-r", Local("old")]);
        Assert.Contains("not UTF-8", misnamed.Detail);
    }

    [Fact]
    public async Task An_unknown_host_key_is_refused_and_shown()
    {
        ConfigureSource(UserAndKey);
        Assert.Contains($"unknown host key: {Fingerprint("ed25519")} (ssh-ed25519).", await RunAsync("check", status: 1));

        ConfigureSource($"{UserAndKey}, HostKey: '{Fingerprint("user")}'");
        var refusal = await FailsAsync("Deferred source/rejected", Url("a"));
        var connections = Relay.Connections;
        await FailsAsync("Deferred source/rejected", Url("a"));

        Assert.All(["ed25519", "ecdsa", "rsa"], type => Assert.Contains(Fingerprint(type), refusal.Detail));
        Assert.Equal(connections, Relay.Connections);
    }

    [Fact]
    public async Task Any_one_of_the_servers_keys_may_be_the_pinned_one()
    {
        ConfigureSource($"{UserAndKey}, HostKey: ['{Fingerprint("user")}', '{Fingerprint("rsa")}']");
        Put("a");
        await TransfersAsync("a");
        var connections = Relay.Connections;

        Relay.Cut();

        await TransfersAsync("a");
        Assert.Equal(connections + 1, Relay.Connections);
    }

    [Fact]
    public async Task A_known_hosts_file_and_a_key_with_a_passphrase_work_as_ssh_keygen_writes_them()
    {
        var keygen = Tools.Require("openssh/bin/ssh-keygen");
        var knownHosts = Folder.Write("known_hosts", $"[127.0.0.1]:{Relay.Port} {Shared.PublicKey("ecdsa")}\n");
        await ChildProcess.RunAsync(keygen, ["-H", "-f", knownHosts]);
        var login = $"User: {FileServer.User}, PrivateKeyFile: '{Shared.KeyFile("locked")}', KnownHostsFile: known_hosts";

        ConfigureSource($"{login}, PassphraseFile: '{Folder.Write("passphrase", OpenSshServer.Passphrase + "\n")}'");
        Assert.Contains("over SFTP with aes128-gcm", await RunAsync("check"));
        ConfigureSource(login);
        Assert.Contains("The key is encrypted", await RunAsync("check", status: 2));
        ConfigureSource($"{login}, Passphrase: wrong");
        Assert.Contains("the Passphrase is wrong", await RunAsync("check", status: 2));

        Assert.DoesNotContain("127.0.0.1", File.ReadAllText(knownHosts));
        Assert.Contains($" {Fingerprint("ecdsa")} ", await ChildProcess.RunAsync(keygen, ["-l", "-f", Shared.KeyFile("ecdsa.pub")]));
    }

    [Theory]
    [InlineData("RekeyLimit 2M")]
    [InlineData("Ciphers aes256-ctr")]
    [InlineData("Ciphers chacha20-poly1305@openssh.com")]
    public async Task Other_ciphers_and_new_keys_in_mid_transfer_work(string config)
    {
        await UseAsync(Own(new OpenSshServer { Config = config }));
        Put("a", 9_000_000);

        await TransfersAsync("a", 9_000_000);

        Assert.Equal(1, Relay.Connections);
    }

    [Fact]
    public async Task A_server_that_hangs_up_on_a_wrong_key_has_refused_it()
    {
        await UseAsync(Own(new OpenSshServer { Config = "MaxAuthTries 1" }));
        ConfigureSource(Server.Login.Replace(((OpenSshServer)Server).KeyFile("user"), Shared.KeyFile("user"), StringComparison.Ordinal));

        Assert.Contains("Too many authentication failures", (await FailsAsync("Deferred source/forbidden", Url("a"))).Detail);
    }

    [Fact]
    public async Task Another_make_of_server_takes_a_password()
    {
        await UseAsync(Own(new RcloneSftpServer()));
        Put("tree/a/b", 3_000_000);
        await TransfersAsync("tree/", 3_000_000);

        ConfigureSource(Server.Login.Replace(FileServer.Password, "hunter2", StringComparison.Ordinal));

        Assert.DoesNotContain("hunter2", (await FailsAsync("Deferred source/forbidden", Url("tree/a/b"))).Detail);
    }

    private string Fingerprint(string key) => HostKeys.FingerprintOf(Convert.FromBase64String(Shared.PublicKey(key).Split(' ')[1]));
}
