using System.Net;
using SMBLibrary;
using SMBLibrary.Client;
using TransferWorker.Model;
using TransferWorker.Sources.Smb;

namespace TransferWorker.Tests.Sources.Remote;

public sealed class SmbTests(SambaServer shared) : RemoteContractTests<SambaServer>(shared)
{
    protected override string WrongLogin => $"User: {FileServer.User}, Password: wrong";

    [Theory]
    [InlineData("server max protocol = SMB2_02", "SMB 2.0.2, signed with HmacSha256", null)]
    [InlineData("server max protocol = SMB2_10", "SMB 2.1, signed with HmacSha256", null)]
    [InlineData("server max protocol = SMB3_00", "SMB 3.0, signed with AesCmac", "Aes128Ccm")]
    [InlineData("server max protocol = SMB3_02", "SMB 3.0.2, signed with AesCmac", "Aes128Ccm")]
    [InlineData("smb2 max credits = 4", "SMB 3.1.1, signed with AesGmac", "Aes128Gcm")]
    [InlineData("server smb3 signing algorithms = AES-128-CMAC\nserver smb3 encryption algorithms = AES-256-GCM", "SMB 3.1.1, signed with AesCmac", "Aes256Gcm")]
    [InlineData("server smb3 encryption algorithms = AES-256-CCM", "SMB 3.1.1, signed with AesGmac", "Aes256Ccm")]
    public async Task Every_version_signs_and_SMB_3_encrypts(string config, string description, string? cipher)
    {
        const int Size = 1_500_001;
        await UseAsync(Own(new SambaServer { Config = $"server signing = mandatory\n{config}" }));
        Put("a", Size);
        Relay.AlterAt = Size / 2;

        await TransfersAsync("a", Size);
        Assert.Equal(2, Relay.Connections);
        Assert.Contains(description, await RunAsync("check"));

        ConfigureSource($"{Server.Login}, RequireEncryption: true");
        Assert.Contains(cipher is null ? "cannot encrypt" : $"encrypted with {cipher}", await RunAsync("check", status: cipher is null ? 1 : 0));
        if (cipher is not null)
        {
            var connections = Relay.Connections;
            Relay.AlterAt = Relay.Received + (Size / 2);
            await TransfersAsync("a", Size);
            Assert.Equal(connections + 2, Relay.Connections);
        }
    }

    [Theory]
    [InlineData("", "files", "", false)]
    [InlineData("", "files", "RequireEncryption: true", true)]
    [InlineData("", "sealed", "", true)]
    [InlineData("smb encrypt = required", "files", "", true)]
    public async Task The_source_the_share_or_the_server_can_demand_encryption(string config, string share, string setting, bool isEncrypted)
    {
        await UseAsync(config == "" ? Shared : Own(new SambaServer { Config = config }));
        File.WriteAllBytes(Local("a"), Relay.Watched);
        UseShare(share, $"{Server.Login}, {setting}");

        await ProcessAsync(Url("a"));

        Assert.Equal(File.ReadAllBytes(Local("a")), File.ReadAllBytes(Folder[$"store/{StoredFiles.Single()}"]));
        Assert.Equal(!isEncrypted, Relay.SawWatched);
    }

    [Fact]
    public async Task A_domain_may_be_a_setting_or_part_of_the_name()
    {
        Put("a");
        foreach (var user in (string[])[$"{FileServer.User}, Domain: {SambaServer.Domain}", $@"'{SambaServer.Domain}\{FileServer.User}'"])
        {
            ConfigureSource($"User: {user}, PasswordFile: '{Folder.Write("password", FileServer.Password)}'");
            await TransfersAsync("a");
        }
    }

    [Fact]
    public async Task Only_a_source_without_a_password_takes_guest_access()
    {
        Put("a");
        UseShare("public", "User: guest");
        await TransfersAsync("a");

        ConfigureSource("User: stranger, Password: secret");
        Assert.Contains("guest access", (await FailsAsync("Deferred source/forbidden", Url("a"))).Detail);
        ConfigureSource("User: guest, RequireEncryption: true");
        await FailsAsync("Deferred source/rejected", Url("a"));
    }

    [Fact]
    public async Task A_missing_share_blames_no_message()
    {
        UseShare("missing", Server.Login);

        Assert.Contains("STATUS_BAD_NETWORK_NAME", (await FailsAsync("Deferred source/rejected", Url("a"))).Detail);
    }

    [Fact]
    public async Task A_whole_share_can_be_listed_but_no_name_leads_out_of_a_prefix()
    {
        Put("../secret");
        var source = CreateSource();
        foreach (var name in (string[])[@"..\secret", "../secret", "a:stream"])
        {
            var refusal = await Assert.ThrowsAsync<TransferException>(async () => await source.OpenAsync(At("") with { Path = At("").Path + name }, default));
            Assert.Equal(Reason.NotAllowed, refusal.Failure.Reason);
        }

        Prefix = $"{Server.UrlOfFiles()}/";
        ConfigureSource(Server.Login);
        Assert.Contains("secret", await CreateSource().ListAsync(At(""), default).Select(entry => entry.Name).ToListAsync());
    }

    [Fact]
    public async Task A_file_that_is_still_being_uploaded_is_left_for_later()
    {
        await ChildProcess.RunAsync("chmod", ["666", Put("a")]);
        var supplier = new Supplier(Server.ListeningPort);
        supplier.Login("", FileServer.User, FileServer.Password);
        var share = supplier.TreeConnect("files", out _);
        var path = Path.GetRelativePath(Server.Files, Local("a")).Replace('/', '\\');
        Assert.Equal(NTStatus.STATUS_SUCCESS, share.CreateFile(
            out var handle, out _, path, AccessMask.GENERIC_WRITE, 0, ShareAccess.Read | ShareAccess.Write, CreateDisposition.FILE_OPEN, CreateOptions.FILE_NON_DIRECTORY_FILE, null));

        Assert.Contains("open for writing", (await FailsAsync("Transient source/changed", Url("a"))).Detail);
        share.CloseFile(handle);
        supplier.Disconnect();

        await TransfersAsync("a");
    }

    [Fact]
    public void Our_CMAC_agrees_with_SMBLibrarys_at_every_edge_of_a_block()
    {
        var key = Payload.Bytes(0, 16);
        using var cmac = new AesCmac(key);
        var tag = new byte[16];
        foreach (var message in Enumerable.Range(1, 50).Concat(Enumerable.Range(4090, 40)).Select(length => Payload.Bytes(length, length)))
        {
            cmac.Compute(message, tag);
            Assert.Equal(Utilities.AesCmac.CalculateAesCmac(key, message), tag);
        }
    }

    private void UseShare(string share, string login)
    {
        Prefix = Prefix.Replace("/files/", $"/{share}/", StringComparison.Ordinal);
        ConfigureSource(login);
    }

    private sealed class Supplier : SMB2Client
    {
        public Supplier(int port)
            : base(responseTimeoutInMilliseconds: 60_000) => Assert.True(Connect(IPAddress.Loopback, SMBTransportType.DirectTCPTransport, port));
    }
}
