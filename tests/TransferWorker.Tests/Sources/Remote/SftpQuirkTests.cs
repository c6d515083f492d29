using TransferWorker.Hosting;
using TransferWorker.Model;
using TransferWorker.Sources.Remote;
using TransferWorker.Sources.Sftp;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>Servers that differ from OpenSSH in ways that its client copes with.</summary>
public sealed class SftpQuirkTests(QuirkySftpServer quirky) : RemoteRig, IClassFixture<QuirkySftpServer>
{
    private const int Large = 3_000_000;

    private readonly string _log = Guid.NewGuid().ToString("N");

    private string[] PasswordsTried => [.. quirky.ReadLog(_log).Where(line => line.Contains(' '))];

    public override async ValueTask InitializeAsync() => await UseAsync(quirky, isDirect: true);

    [Theory]
    [InlineData("size=0", 200_000)]
    [InlineData("size=100", 101)]
    [InlineData("size=100", 200_000)]
    [InlineData("size=32768", 200_000)]
    [InlineData("size=150000", 200_000)]
    [InlineData("size=150000+true-fstat", 200_000)]
    [InlineData("size=0+true-fstat", 200_000)]
    [InlineData("size=150000+no-seek", 200_000)]
    [InlineData("size=8192+block=8192", 200_000)]
    [InlineData("size=20000+block=8192", 200_000)]
    [InlineData("size=163840+block=8192", 200_000)]
    [InlineData("no-size", 0)]
    [InlineData("no-size+no-times+no-types+no-fstat+resolves-only-folders", 200_000)]
    public async Task A_file_is_read_to_its_end_whatever_size_is_reported(string quirks, int size)
    {
        Use(quirks);
        Put("a", size);

        await TransfersAsync("a", size);
    }

    [Theory]
    [InlineData(0, 100)]
    [InlineData(0, 200_000)]
    [InlineData(100, 101)]
    [InlineData(100, 200_000)]
    [InlineData(150_000, 200_000)]
    public async Task A_size_from_rclones_cache_does_not_cut_a_file(int cachedSize, int size)
    {
        await UseAsync(Own(new RcloneSftpServer { CacheTime = "1h" }), isDirect: true);
        Put("a", cachedSize);
        await CreateSource().ListAsync(At(""), default).ToListAsync();
        Put("a", size);

        await TransfersAsync("a", size);
    }

    [Theory]
    [InlineData(0, 1)]
    [InlineData(100, 2)]
    [InlineData(60_000, 4)]
    public async Task A_true_size_is_known_at_the_open_which_also_asks_for_all_of_a_small_file(int size, int maxReads)
    {
        Put("a", size);
        Use("");
        using var stream = await CreateSource().OpenAsync(At("a"), default);
        var readsAtOpen = Count("READ");

        await stream.CopyToAsync(Stream.Null);

        Assert.Equal(size, stream.ExpectedLength);
        Assert.InRange(readsAtOpen, 1, maxReads);
        Assert.Equal(readsAtOpen, Count("READ"));
    }

    [Fact]
    public async Task A_file_that_ends_before_its_reported_size_is_not_stored()
    {
        Use("size=200001");
        Put("a", 200_000);

        await FailsAsync("Transient source/changed", Url("a"));

        Assert.Empty(StoredFiles);
    }

    [Fact]
    public async Task MaxSize_holds_for_a_file_that_is_larger_than_reported()
    {
        var login = quirky.LoginWith("size=100", _log);
        ConfigureRoute(
            "Action: transfer, Destination: ./store, Key: a, MaxSize: 100KB",
            $"Sources: {{ s: {{ Prefix: '{Prefix}', {login} }} }}");
        Put("a", 200_000);

        await FailsAsync("Permanent source/too_large", Url("a"));

        Assert.Empty(StoredFiles);
    }

    [Theory]
    [InlineData("no-fstat")]
    [InlineData("no-fstat=3")]
    [InlineData("no-fstat=4")]
    [InlineData("fstat-no-times")]
    [InlineData("fstat-no-size")]
    [InlineData("stat-no-times")]
    [InlineData("resolves-only-folders")]
    [InlineData("resolves-only-folders=4")]
    public async Task A_server_may_refuse_or_leave_out_what_a_download_does_not_need(string quirks)
    {
        Use(quirks);
        Put("a");

        await TransfersAsync("a");
        await FailsAsync("Permanent source/not_found", Url("missing"));
    }

    [Theory]
    [InlineData("size=0", Large / 2)]
    [InlineData("size=150000", Large)]
    [InlineData("size=150000+true-fstat+no-times", Large / 2)]
    [InlineData("no-size", Large + 1)]
    [InlineData("no-fstat", Large)]
    [InlineData("fstat-no-times", Large)]
    [InlineData("no-fstat+no-times", Large + 1)]
    public async Task A_change_is_still_noticed(string quirks, int newSize)
    {
        Use(quirks);
        Put("a", Large);
        var finish = await StartReadingAsync("a", 1000);

        File.WriteAllBytes(Local("a"), new byte[newSize]);

        Assert.Equal(Reason.Changed, (await Assert.ThrowsAsync<TransferException>(finish)).Failure.Reason);
    }

    [Fact]
    public async Task Without_times_a_broken_read_is_not_continued_in_what_may_be_another_file()
    {
        await UseAsync(quirky);
        Use("no-times");
        Put("a", Large);
        var finish = await StartReadingAsync("a", 1000);

        Relay.Cut();
        Put("a", Large, seed: 2);

        Assert.Equal(Reason.Truncated, (await Assert.ThrowsAsync<TransferException>(finish)).Failure.Reason);
    }

    [Theory]
    [InlineData("no-types")]
    [InlineData("no-types+no-long-names")]
    public async Task Folders_are_found_without_type_bits(string quirks)
    {
        Use(quirks);
        Put("tree/a");
        Put("tree/sub/b");
        Put("elsewhere/c");
        Directory.CreateDirectory(Local("tree/empty"));
        Directory.CreateSymbolicLink(Local("tree/sub/loop"), "..");
        Directory.CreateSymbolicLink(Local("tree/other"), "../elsewhere");

        await ProcessAsync(Url("tree/"));

        Assert.Equal(["a", "other/c", "sub/b"], StoredFiles);
    }

    [Theory]
    [InlineData("resolves-only-folders")]
    [InlineData("resolves-only-folders+no-types")]
    public async Task Links_stay_inside_the_prefix_where_only_folders_are_resolved(string quirks)
    {
        Use(quirks);
        Put("sub/a");
        Put("../outside/secret");
        File.CreateSymbolicLink(Local("alias"), "sub/a");
        File.CreateSymbolicLink(Local("absolute"), Local("alias"));
        File.CreateSymbolicLink(Local("out"), "../outside/secret");
        File.CreateSymbolicLink(Local("chain"), "out");
        Directory.CreateSymbolicLink(Local("up"), "../outside");

        await TransfersAsync("alias");
        await TransfersAsync("absolute");
        foreach (var name in (string[])["out", "chain", "up/secret"])
        {
            await FailsAsync("Permanent source/not_allowed", Url(name));
        }
    }

    [Fact]
    public async Task A_malformed_real_path_leaves_no_folder_open()
    {
        Use("");
        Put("malformed/a");
        var source = CreateSource();

        await Assert.ThrowsAsync<TransferException>(async () => await source.ListAsync(At("malformed/"), default).ToListAsync());

        // The server answers in order, so it has now seen all that was sent before.
        await source.ResolveAsync(At(""), default);
        Assert.Equal(Count("OPENDIR"), Count("CLOSE"));
    }

    [Fact]
    public async Task A_prefix_that_the_user_may_not_read_is_reported_as_such()
    {
        await UseAsync(Own(new OpenSshServer()), isDirect: true);
        Put("private/in/a");
        Prefix += "private/in/";
        ConfigureSource(Server.Login);
        await ChildProcess.RunAsync("chmod", ["0", Local("private")]);

        var failure = await FailsAsync("Deferred source/forbidden", Url("a"));

        await ChildProcess.RunAsync("chmod", ["755", Local("private")]);
        Assert.Contains("may not be read", failure.Detail);
    }

    [Theory]
    [InlineData("accepts=password", "password accepted,password accepted")]
    [InlineData("accepts=prompt", "password refused,prompt accepted,prompt accepted")]
    [InlineData("accepts=prompt+lists-only-prompt+asks=Password for newton@host:", "prompt accepted,prompt accepted")]
    public async Task The_way_in_which_a_server_takes_the_password_is_found_once(string quirks, string expected)
    {
        Use(quirks);
        var logIn = CreateLogin();

        (await logIn()).Dispose();
        (await logIn()).Dispose();

        Assert.Equal(expected.Split(','), PasswordsTried);
    }

    [Fact]
    public async Task After_the_first_login_a_wrong_password_is_sent_once_a_login()
    {
        ConfigureSource(quirky.LoginWith("", _log, "wrong"));
        var logIn = CreateLogin();

        for (var i = 0; i < 3; i++)
        {
            await Assert.ThrowsAsync<TransferException>(logIn);
        }

        Assert.Equal(["password refused", "prompt refused", "password refused", "prompt refused"], PasswordsTried);
    }

    [Theory]
    [InlineData("Verification code:")]
    [InlineData("One-time password (OATH) for user:")]
    [InlineData("New password:")]
    public async Task The_password_goes_to_no_other_prompt(string prompt)
    {
        Use($"accepts=prompt+lists-only-prompt+asks={prompt}");

        var failure = await FailsAsync("Deferred source/forbidden", Url("a"));

        Assert.Contains(prompt, failure.Detail);
        Assert.Empty(PasswordsTried);
    }

    private void Use(string quirks) => ConfigureSource(quirky.LoginWith(quirks, _log));

    private int Count(string request) => quirky.ReadLog(_log).Count(line => line == request);

    private Func<Task<RemoteConnection>> CreateLogin() =>
        SftpConnection.LoginFor((SftpSettings)SettingsLoader.Load(null, Variables).Sources[0]);
}
