using SMBLibrary.SMB2;
using TransferWorker.Model;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>What the worker believes of an SMB server's replies.</summary>
public sealed class SmbTrustTests(SambaServer shared) : RemoteRig, IClassFixture<SambaServer>
{
    private const int Body = SmbRelay.Body;
    private const string Guest = "User: guest";

    [Theory]
    [InlineData("SMB2_10")]
    [InlineData("SMB3_11")]
    public async Task A_signed_request_that_comes_back_is_no_reply(string dialect)
    {
        using var relay = await ConnectAsync(Own(new SambaServer { Config = $"server max protocol = {dialect}" }));
        relay.OnReply = (request, reply) => SmbRelay.IsSuccess(reply, SMB2CommandName.Read) ? request : reply;

        // So short that the request's own tail could pass for it.
        Put("a", size: 20);

        await FailsAsync("Transient source/truncated", Url("a"));

        Assert.Empty(StoredFiles);
    }

    [Fact]
    public async Task A_reply_to_another_command_is_refused()
    {
        using var relay = await ConnectAsync(shared, asGuest: true);
        relay.OnReply = (_, reply) =>
        {
            if (SmbRelay.IsSuccess(reply, SMB2CommandName.Read))
            {
                reply[12] = (byte)SMB2CommandName.Write;
            }

            return reply;
        };
        Put("a");

        await FailsAsync("Transient source/truncated", Url("a"));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task Signing_is_required_unless_there_is_no_password(bool asGuest)
    {
        using var relay = await ConnectAsync(shared, asGuest);
        Put("a");

        await TransfersAsync("a");

        var requests = relay.Requests.ToArray();
        SecurityMode[] modes = [(SecurityMode)requests[0][Body + 4], (SecurityMode)requests[1][Body + 3]];
        Assert.All(modes, mode => Assert.Equal(!asGuest, mode.HasFlag(SecurityMode.SigningRequired)));
    }

    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    [InlineData(4)]
    public async Task A_negotiation_that_lost_its_newest_versions_is_refused(byte versionsLeft)
    {
        using var relay = await ConnectAsync(shared);
        relay.OnRequest = request =>
        {
            if (SmbRelay.CommandOf(request) == SMB2CommandName.Negotiate)
            {
                request[Body + 2] = versionsLeft;
            }
        };
        Put("a");

        Assert.Contains("negotiation", (await FailsAsync("Transient source/unavailable", Url("a"))).Detail);
    }

    [Theory]
    [InlineData(2, 0x02)] // Whether signing is required
    [InlineData(8, 0x01)] // The server's id
    [InlineData(24, 0x40)] // Whether it can encrypt
    public async Task A_negotiation_whose_answer_was_altered_is_refused(int offset, byte bit)
    {
        using var relay = await ConnectAsync(Own(new SambaServer { Config = "server max protocol = SMB3_02" }));
        relay.OnReply = (_, reply) =>
        {
            if (SmbRelay.IsSuccess(reply, SMB2CommandName.Negotiate))
            {
                reply[Body + offset] ^= bit;
            }

            return reply;
        };
        Put("a");

        Assert.Contains("negotiation", (await FailsAsync("Transient source/unavailable", Url("a"))).Detail);
    }

    [Theory]
    [InlineData(Guest)]
    [InlineData($"{Guest}, Password: ''")]
    public async Task A_source_without_a_password_works_and_is_warned_of(string login)
    {
        using var relay = await ConnectAsync(Own(new SambaServer { Config = "server max protocol = SMB3_02" }), asGuest: true);
        ConfigureSource(login);
        Put("a");

        await TransfersAsync("a");
        Assert.Contains("no Password", await RunAsync("check"));
        Assert.Contains("no Password", await RunAsync("run --until-empty"));

        ConfigureSource(Server.Login);
        Assert.DoesNotContain("no Password", await RunAsync("check"));
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public async Task Folders_that_share_an_id_are_all_stored(bool tellsVolumes)
    {
        using var relay = await ConnectAsync(shared, asGuest: true);
        relay.OnReply = (_, reply) => ShareOneId(reply, tellsVolumes, sharesTimes: tellsVolumes);
        string[] names = ["a", "one/b", "one/two/c"];
        foreach (var (index, name) in names.Index())
        {
            Put($"tree/{name}");
            Directory.SetLastWriteTimeUtc(Path.GetDirectoryName(Local($"tree/{name}"))!, DateTime.UnixEpoch.AddYears(40 + index));
        }

        await ProcessAsync(Url("tree/"));

        Assert.Equal(names, StoredFiles);
    }

    [Fact]
    public async Task Loops_end_among_folders_that_share_an_id()
    {
        using var relay = await ConnectAsync(shared, asGuest: true);
        relay.OnReply = (_, reply) => ShareOneId(reply, tellsVolumes: true, sharesTimes: true);
        Put("tree/a");
        Put("tree/one/b");
        Directory.CreateSymbolicLink(Local("tree/one/up"), "..");
        Directory.CreateSymbolicLink(Local("tree/one/here"), ".");

        await ProcessAsync(Url("tree/"));

        Assert.Equal(["a", "one/b"], StoredFiles);
    }

    [Fact]
    public async Task A_folder_that_cannot_be_told_from_one_above_it_fails_the_message()
    {
        using var relay = await ConnectAsync(shared, asGuest: true);
        relay.OnReply = (_, reply) => ShareOneId(reply, tellsVolumes: false, sharesTimes: true);
        Put("tree/a");
        Put("tree/one/b");

        var failure = (await Assert.ThrowsAsync<TransferException>(() => ProcessAsync(Url("tree/")))).Failure;

        Assert.Contains("volume", failure.Detail);
        Assert.Equal(["a"], StoredFiles);
    }

    // As if each folder were the root of a volume of its own.
    private static byte[] ShareOneId(byte[] reply, bool tellsVolumes, bool sharesTimes)
    {
        const long Id = 2;
        if (SmbRelay.IsSuccess(reply, SMB2CommandName.QueryDirectory))
        {
            int entry = BitConverter.ToUInt16(reply, Body + 2);
            int distance;
            do
            {
                BitConverter.TryWriteBytes(reply.AsSpan(entry + 72), Id);
                distance = BitConverter.ToInt32(reply, entry);
                entry += distance;
            }
            while (distance != 0);
        }

        if (!SmbRelay.IsSuccess(reply, SMB2CommandName.Create) || reply.AsSpan().IndexOf("QFid"u8) is not (>= 0 and var name))
        {
            return reply;
        }

        var ids = reply.AsSpan(name + 8);
        ids[..8].CopyTo(ids[8..]);
        BitConverter.TryWriteBytes(ids, Id);
        if (sharesTimes)
        {
            reply.AsSpan(Body + 8, 32).Fill(1);
        }

        if (!tellsVolumes)
        {
            reply.AsSpan(Body + 80, 8).Clear();
        }

        return reply;
    }

    // A guest's session is unsigned, so its replies can be changed to those of another kind of server.
    private async Task<SmbRelay> ConnectAsync(SambaServer server, bool asGuest = false)
    {
        await UseAsync(server, isDirect: true);
        var relay = new SmbRelay(server.ListeningPort);
        var share = $"smb://127.0.0.1:{relay.Port}/{(asGuest ? "public" : "files")}";
        Prefix = Prefix.Replace(server.UrlOfFiles(), share, StringComparison.Ordinal);
        ConfigureSource(asGuest ? Guest : server.Login);
        return relay;
    }
}
