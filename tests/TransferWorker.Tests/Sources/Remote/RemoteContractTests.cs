using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Tests.Sources.Remote;

/// <summary>What SFTP and SMB must both do.</summary>
public abstract class RemoteContractTests<TServer>(TServer shared) : RemoteRig
    where TServer : FileServer, new()
{
    // More than a file's reads in flight can hold.
    private const int Large = 6_000_000;

    protected TServer Shared => shared;

    /// <summary>Settings that the server refuses.</summary>
    protected abstract string WrongLogin { get; }

    public override async ValueTask InitializeAsync() => await UseAsync(shared);

    [Fact]
    public async Task Files_of_any_size_and_name_arrive_whole_over_one_connection()
    {
        foreach (var size in (int[])[0, 1, 65_535, 65_536, 65_537, 262_144, 9_000_001])
        {
            Put($"ü 😀/a #{size} 100%.jpg", size, size);
            await TransfersAsync($"%C3%BC%20😀/a #{size}%20100%25.jpg", size, size);
        }

        Assert.Equal(1, Relay.Connections);
    }

    [Fact]
    public async Task A_bad_file_is_named_and_costs_no_connection()
    {
        Put("folder/good");
        Put("../secret");
        await ChildProcess.RunAsync("chmod", ["0", Put("private")]);

        Assert.Contains($"{Prefix}missing ", (await FailsAsync("Permanent source/not_found", Url("missing"))).Detail);
        await FailsAsync("Permanent source/not_found", Url("missing/a"));
        await FailsAsync("Permanent source/not_found", Url("missing/"));
        await FailsAsync("Permanent source/not_found", Url("folder/good/"));
        await FailsAsync("Permanent source/forbidden", Url("private"));
        await FailsAsync("Permanent source/unsupported", Url("folder"));
        await FailsAsync("Permanent source/not_allowed", Url("../secret"));
        await FailsAsync("Permanent source/not_allowed", Url("%2e%2e%2Fsecret"));

        await TransfersAsync("folder/good");
        Assert.Equal(1, Relay.Connections);
    }

    [Theory]
    [InlineData(3900)]
    [InlineData(5000)]
    public async Task A_name_that_is_too_long_is_a_permanent_failure(int length) =>
        Assert.Equal(FailureKind.Permanent, (await Assert.ThrowsAsync<TransferException>(async () => await CreateSource().OpenAsync(At(new string('語', length)), default))).Failure.Kind);

    [Fact]
    public async Task A_file_that_is_moved_away_while_it_is_read_still_arrives()
    {
        Put("a", Large);
        var finish = await StartReadingAsync("a", 1000);

        File.Move(Local("a"), Local("done"));

        Assert.Equal(Payload.Hash(1, Large), await finish());
    }

    [Fact]
    public async Task A_missing_prefix_folder_is_not_the_files_fault()
    {
        await TransfersAsync(Path.GetFileName(Put("a")));
        Directory.Delete(Local(""), recursive: true);

        await FailsAsync("Transient source/unavailable", Url("a"));
        Assert.Contains("which the Prefix names", await RunAsync("check", status: 1));
    }

    [Theory]
    [InlineData(Large + 1)]
    [InlineData(Large / 2)]
    [InlineData(Large)]
    public async Task A_file_that_changes_while_it_is_read_never_reaches_its_end(int newSize)
    {
        Put("a", Large);
        var finish = await StartReadingAsync("a", 1000);

        File.WriteAllBytes(Local("a"), new byte[newSize]);

        Assert.Equal(Reason.Changed, (await Assert.ThrowsAsync<TransferException>(finish)).Failure.Reason);
    }

    [Fact]
    public async Task A_transfer_outlasts_a_restart_of_the_server_unless_its_file_has_changed()
    {
        await UseAsync(Own(new TServer()), isDirect: true);
        Put("same", Large);
        Put("replaced", Large);
        var (same, replaced) = (await StartReadingAsync("same", 1_000_000), await StartReadingAsync("replaced", 1_000_000));
        Task<string>? resumed = null;

        Own(await Server.RestartAsync(async () =>
        {
            resumed = same();
            File.WriteAllBytes(Local("replaced"), new byte[Large]);
            await Task.Delay(300);
            Assert.False(resumed.IsCompleted);
        }));

        Assert.Equal(Payload.Hash(1, Large), await resumed!);
        Assert.Equal(Reason.Changed, (await Assert.ThrowsAsync<TransferException>(replaced)).Failure.Reason);
    }

    [Fact]
    public async Task A_line_that_breaks_or_alters_a_byte_costs_no_second_download()
    {
        Put("a", 5 * Large);
        Relay.AlterAt = 2 * Large;
        var finish = await StartReadingAsync("a", 1_000_000);

        Relay.Cut();

        Assert.Equal(Payload.Hash(1, 5 * Large), await finish());
        Assert.Equal(3, Relay.Connections);
        Assert.InRange(Relay.Received, 5 * Large, 6 * Large);
    }

    [Fact]
    public async Task A_silent_connection_times_out_and_is_not_used_again()
    {
        ConfigureSource($"{Server.Login}, Timeout: 4s");
        Put("a", Large);
        await TransfersAsync("a", Large);
        var finish = await StartReadingAsync("a", 1000);

        Relay.Silenced = Relay.Connections;

        var resumed = finish();
        await FailsAsync("Transient source/timeout", Url("a"));
        await TransfersAsync("a", Large);
        Assert.Equal(Payload.Hash(1, Large), await resumed);
    }

    [Fact]
    public async Task A_server_that_is_mute_or_down_is_a_passing_failure()
    {
        ConfigureSource($"{Server.Login}, Timeout: 0.3s");
        Relay.Silenced = int.MaxValue;
        await FailsAsync("Transient source/timeout", Url("a"));

        ConfigureSource(Server.Login);
        Relay.MostAccepted = 0;
        await FailsAsync("Transient source/unavailable", Url("a"));
    }

    [Fact]
    public async Task A_refused_login_is_tried_once_and_blames_no_message()
    {
        ConfigureSource(WrongLogin);
        var source = CreateSource();

        for (var round = 0; round < 2; round++)
        {
            var refusals = await Task.WhenAll(Enumerable.Range(0, 32).Select(_ => Assert.ThrowsAsync<TransferException>(async () => await source.OpenAsync(At("a"), default))));
            Assert.All(refusals, refusal => Assert.Equal((FailureKind.Deferred, Reason.Forbidden), (refusal.Failure.Kind, refusal.Failure.Reason)));
        }

        Assert.Equal(1, Relay.Connections);
        Assert.Contains($"refused the login of '{FileServer.User}'", await RunAsync("check", status: 1));
    }

    [Fact]
    public async Task Until_empty_gives_up_on_a_refused_login_and_keeps_the_message()
    {
        ConfigureSource(WrongLogin);
        await RunAsync("send --route r", input: Url("a"));

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Matches($"not drained.*refused the login of '{FileServer.User}'", output);
        Assert.DoesNotContain("was dead-lettered", output);
    }

    [Theory]
    [InlineData(int.MaxValue, 4)]
    [InlineData(1, 2)]
    public async Task A_tree_with_a_link_loop_is_stored_once_by_32_workers_on_few_connections(int serversLimit, int mostConnections)
    {
        Relay.MostAccepted = serversLimit;
        var names = Enumerable.Range(0, 300).Select(seed => $"{seed % 3}/é {seed % 4}/{seed}.jpg").ToList();
        names.Index().ToList().ForEach(file => Put($"tree/{file.Item}", 500 * file.Index, file.Index));
        Put("elsewhere/linked.jpg");
        Directory.CreateDirectory(Local("tree/empty"));
        Directory.CreateSymbolicLink(Local("tree/1/loop"), "..");
        Directory.CreateSymbolicLink(Local("tree/other"), "../elsewhere");
        File.CreateSymbolicLink(Local("tree/alias.jpg"), "../elsewhere/linked.jpg");

        await RunAsync("send --route r", input: Url("tree/"));
        var output = await RunAsync("run --until-empty");

        Assert.Equal(names.Append("alias.jpg").Append("other/linked.jpg").Order(StringComparer.Ordinal), StoredFiles);
        Assert.All(names.Index(), file => Assert.Equal(Payload.Hash(file.Index, 500 * file.Index), Payload.Hash(File.ReadAllBytes(Folder[$"store/{file.Item}"]))));
        Assert.Contains("tree/1/loop/", output);
        Assert.InRange(Relay.Connections, 2, mostConnections);
    }

    [Fact]
    public async Task Folders_are_listed_before_their_turn()
    {
        Put("tree/one/a");
        Put("tree/two/a");
        var source = CreateSource();
        await using var files = new TreeWalk(source, At("tree/"), new FileFilter([], []), _ => { }).FindAsync(default).GetAsyncEnumerator();
        Assert.True(await files.MoveNextAsync());

        // A listing that is running or kept has a part of the budget, and the farthest starts only with all of it free.
        Assert.False(source.PrefetchBudget!.TryStart(PrefetchBudget.MaxDistance - 1));
        Assert.True(await files.MoveNextAsync());
        Assert.False(await files.MoveNextAsync());
        Assert.True(source.PrefetchBudget.TryStart(PrefetchBudget.MaxDistance - 1));
    }

    [Fact]
    public async Task A_wide_tree_is_stored_over_one_connection_and_its_unreadable_folder_is_named()
    {
        ConfigureSource($"{Server.Login}, MaxConnections: 1");
        var names = Enumerable.Range(0, 200).Select(number => $"{number % 40}/{number}/a").ToList();
        names.ForEach(name => Put($"tree/{name}"));
        Directory.CreateDirectory(Local("tree/7/private"));
        await ChildProcess.RunAsync("chmod", ["0", Local("tree/7/private")]);

        var failure = (await Assert.ThrowsAsync<TransferException>(() => ProcessAsync(Url("tree/")))).Failure;

        Assert.Equal(Reason.Forbidden, failure.Reason);
        Assert.Contains("1 of 201 files", failure.Detail);
        Assert.Contains("7/private/", failure.Detail);
        Assert.Equal(names.Order(StringComparer.Ordinal), StoredFiles);
        Assert.Equal(1, Relay.Connections);
    }

    [Fact]
    public async Task A_huge_folder_streams_and_paused_listings_keep_no_file_waiting()
    {
        ConfigureSource($"{Server.Login}, MaxConnections: 1");
        var names = Enumerable.Range(0, 4000).Select(number => Path.GetFileName(Put($"{number:D100}", size: 0))).ToList();
        var source = CreateSource();
        var paused = Enumerable.Range(0, 20).Select(_ => source.ListAsync(At(""), default).GetAsyncEnumerator()).ToList();
        foreach (var listing in paused)
        {
            Assert.True(await listing.MoveNextAsync());
        }

        var ofFirstPages = Relay.Received;
        (await source.OpenAsync(At(names[0]), default)).Dispose();
        var listed = await source.ListAsync(At(""), default).Where(entry => entry.Kind == EntryKind.File).Select(entry => entry.Name).ToListAsync();

        Assert.Equal(names, listed.Order(StringComparer.Ordinal));
        Assert.InRange(ofFirstPages / paused.Count, 1, (Relay.Received - ofFirstPages) / 4);
        Assert.Equal(1, Relay.Connections);
        await Task.WhenAll(paused.Select(listing => listing.DisposeAsync().AsTask()));
    }
}
