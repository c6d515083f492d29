using Microsoft.Extensions.Time.Testing;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Tests.Sources;

public sealed class ListingPrefetchTests
{
    private static readonly TimeSpan SourceTimeout = TimeSpan.FromSeconds(30);

    private readonly FakeTimeProvider _clock = new();
    private readonly List<string> _loops = [];

    [Theory]
    [InlineData(1, 1)]
    [InlineData(3, 3)]
    [InlineData(32, 1 + PrefetchBudget.MaxRunning)]
    public async Task Folders_are_listed_at_once_up_to_a_limit(int maxConcurrency, int expected)
    {
        var budget = Budget(maxConcurrency);
        await WalkAsync(new ScriptedTree(Flat(100), budget));
        var tree = new ScriptedTree(Flat(100), budget);
        var answer = HoldSubfolders(tree);

        var walking = WalkAsync(tree);

        Assert.Equal(expected, tree.OpenCount);
        answer.SetResult();
        Assert.Equal(100, (await walking).Count);
        Assert.Equal(101, tree.Opened.Count);
    }

    [Fact]
    public async Task Walks_of_one_source_share_the_limit_and_none_waits_for_another()
    {
        var budget = Budget();
        await WalkAsync(new ScriptedTree(Flat(100), budget));
        var stuck = new ScriptedTree(Flat(100), budget);
        var answer = HoldSubfolders(stuck);
        var stuckWalk = WalkAsync(stuck);
        var other = new ScriptedTree(Flat(100), budget);
        other.OnOpen = async (_, _) =>
        {
            await Task.Yield();
            Assert.Equal(1, other.OpenCount);
        };

        Assert.Equal(100, (await WalkAsync(other)).Count);

        Assert.Equal(101, other.Opened.Count);
        answer.SetResult();
        await stuckWalk;
    }

    [Theory]
    [InlineData(1)]
    [InlineData(2)]
    [InlineData(3)]
    public async Task Files_problems_and_loops_come_in_the_same_order_as_one_folder_at_a_time(int seed)
    {
        var plain = new ScriptedTree(path => Mixed(path, seed), budget: null);
        var expected = await WalkAsync(plain, exclude: "skipped/");
        var expectedLoops = _loops.ToList();
        _loops.Clear();
        var budget = Budget();
        var tree = new ScriptedTree(path => Mixed(path, seed), budget);
        tree.OnOpen = async (path, _) =>
        {
            for (var turns = RandomFor(path, seed).Next(5); turns > 0; turns--)
            {
                await Task.Yield();
            }
        };

        var found = await WalkAsync(tree, exclude: "skipped/");

        Assert.Contains(expected, line => line.EndsWith("unreadable/ Forbidden", StringComparison.Ordinal));
        Assert.NotEmpty(expectedLoops);
        Assert.Equal(expected, found);
        Assert.Equal(expectedLoops, _loops);
        Assert.Equal(plain.Opened.Distinct().Order(), tree.Opened.Distinct().Order());
        AssertAllReturned(budget, tree);
    }

    [Fact]
    public async Task Subfolders_are_listed_early_too_unless_they_may_be_loops()
    {
        var tree = new ScriptedTree(
            path => path switch
            {
                "" => [Subfolder(".", id: 1), Subfolder("plain", id: 2), Subfolder("junction", id: 3), Subfolder("b"), Subfolder("a")],
                "plain/" => [Subfolder(".", id: 2), Subfolder("inner", id: 4), Subfolder("loop", id: 1)],
                "junction/" => [Subfolder(".", id: 1), Subfolder("plain", id: 2)],
                _ => [File("file")],
            },
            Budget());
        await using var files = Start(tree, default);

        Assert.True(await files.MoveNextAsync());
        Assert.True(await files.MoveNextAsync());

        Assert.Equal("b/file", files.Current.Address.Path);
        Assert.Equal(["", "a/", "b/", "junction/", "plain/", "plain/inner/"], tree.Opened.Order(StringComparer.Ordinal));
    }

    [Fact]
    public async Task Nothing_is_listed_beyond_the_greatest_depth()
    {
        var tree = new ScriptedTree(_ => [Subfolder("a")], Budget());

        var problem = Assert.Single(await WalkAsync(tree));

        Assert.EndsWith("TooLarge", problem);
        Assert.Equal(101, tree.Opened.Count);
    }

    [Fact]
    public async Task A_folder_that_is_refused_early_is_listed_again_in_its_turn()
    {
        var tree = new ScriptedTree(Flat(3), Budget());
        tree.OnOpen = (_, _) => tree.Opened.Count is 2 or 3 ? throw new IOException("Too many handles.") : Task.CompletedTask;

        Assert.Equal(["2/file", "1/file", "0/file"], await WalkAsync(tree));
        Assert.Equal(6, tree.Opened.Count);
    }

    [Fact]
    public async Task A_paused_walk_keeps_few_listings_and_none_open()
    {
        var tree = new ScriptedTree(Flat(10_000), Budget());
        await using var files = Start(tree, default);

        for (var taken = 1; taken <= 100; taken++)
        {
            Assert.True(await files.MoveNextAsync());
            Assert.InRange(tree.Opened.Count - 1 - taken, 0, PrefetchBudget.MaxDistance);
        }

        Assert.True(tree.Opened.Count > 101);
        Assert.Equal(0, tree.OpenCount);
    }

    [Fact]
    public async Task Paused_walks_keep_no_more_than_the_budget_between_them()
    {
        const int NameLength = 30_000;
        var budget = Budget();
        var tree = new ScriptedTree(path => path == "" ? Flat(100)(path) : [File(new string('n', NameLength))], budget);
        var walks = Enumerable.Range(0, 50).Select(_ => Start(tree, default)).ToList();

        foreach (var walk in walks)
        {
            Assert.True(await walk.MoveNextAsync());
        }

        var prefetched = tree.Opened.Count - (2 * walks.Count);
        Assert.InRange(prefetched * sizeof(char) * NameLength, PrefetchBudget.MaxBytes / 2, PrefetchBudget.MaxBytes);
        await Task.WhenAll(walks.Select(walk => walk.DisposeAsync().AsTask()));
        AssertAllReturned(budget, tree);
    }

    [Fact]
    public async Task Large_folders_stream_in_their_turn_and_few_are_tried_early()
    {
        const int FileCount = 5000;
        var read = 0;
        var tree = new ScriptedTree(path => path == "" ? Flat(60)(path) : Enumerable.Range(0, FileCount).Select(_ => File($"{read++}")), Budget());

        var found = await WalkAsync(tree);

        Assert.Equal(60 * FileCount, found.Count);
        Assert.InRange(read - found.Count, 1, PrefetchBudget.MaxDistance * FileCount / 2);
        Assert.InRange(tree.Opened.Count - 61, 1, PrefetchBudget.MaxDistance);
    }

    [Fact]
    public async Task A_listing_that_has_waited_too_long_is_read_again()
    {
        var name = "old";
        var tree = new ScriptedTree(path => path == "" ? Flat(2)(path) : [File(name)], Budget());
        await using var files = Start(tree, default);
        Assert.True(await files.MoveNextAsync());
        Assert.Contains("0/", tree.Opened);

        name = "new";
        _clock.Advance(ListingPrefetcher.MaxAge + TimeSpan.FromSeconds(1));

        Assert.True(await files.MoveNextAsync());
        Assert.Equal("0/new", files.Current.Address.Path);
    }

    [Fact]
    public async Task A_slow_server_gets_fewer_listings_at_once()
    {
        var budget = Budget();
        var slow = new ScriptedTree(Flat(10), budget);
        slow.OnOpen = (_, _) =>
        {
            _clock.Advance(SourceTimeout / 5);
            return Task.CompletedTask;
        };
        await WalkAsync(slow);
        var tree = new ScriptedTree(Flat(10), budget);
        var answer = HoldSubfolders(tree);

        var walking = WalkAsync(tree);

        Assert.Equal(2, tree.OpenCount);
        answer.SetResult();
        await walking;
    }

    [Fact]
    public async Task Cancelling_ends_every_listing()
    {
        var budget = Budget();
        var tree = new ScriptedTree(Flat(100), budget);
        HoldSubfolders(tree);
        using var cancellation = new CancellationTokenSource();
        var walking = WalkAsync(tree, cancellationToken: cancellation.Token);
        Assert.True(tree.OpenCount > 1);

        await cancellation.CancelAsync();

        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => walking);
        AssertAllReturned(budget, tree);
    }

    [Fact]
    public async Task Leaving_early_ends_every_listing()
    {
        var budget = Budget();
        var tree = new ScriptedTree(Flat(100), budget);
        tree.OnOpen = (path, token) => path is "" or "99/" or "98/" ? Task.CompletedTask : Task.Delay(Timeout.Infinite, token);
        var files = Start(tree, default);
        Assert.True(await files.MoveNextAsync());
        Assert.True(tree.OpenCount > 1);

        await files.DisposeAsync();

        AssertAllReturned(budget, tree);
    }

    private static FolderEntry File(string name) => new(name, EntryKind.File);

    private static FolderEntry Subfolder(string name, long id = 0) => new(name, EntryKind.Folder, id);

    /// <summary>So many folders, with one file in each.</summary>
    private static Func<string, IEnumerable<FolderEntry>> Flat(int count) =>
        path => path == "" ? Enumerable.Range(0, count).Select(number => Subfolder($"{number}")) : [File("file")];

    private static Random RandomFor(string path, int seed) => new(path.Aggregate(seed, (hash, letter) => (31 * hash) + letter));

    /// <summary>A tree with everything that a walk must treat apart.</summary>
    private static IEnumerable<FolderEntry> Mixed(string path, int seed)
    {
        yield return File("first");
        if (path.EndsWith("unreadable/", StringComparison.Ordinal))
        {
            throw TransferException.Permanent(Stage.Source, Reason.Forbidden, "No.");
        }

        var depth = path.Count('/');
        var random = RandomFor(path, seed);
        FolderEntry[] oddities =
        [
            Subfolder("unreadable"), Subfolder("skipped"), Subfolder("a/b"), Subfolder(".."), Subfolder("0"),
            new("loop", EntryKind.FolderLink), new("link", EntryKind.FolderLink),
        ];
        var fileCount = random.Next(50) == 0 ? 3000 : random.Next(4);
        var folderCount = depth < 5 ? random.Next(2, 5) : 0;
        foreach (var entry in Enumerable.Range(0, folderCount).Select(number => Subfolder($"{number}")))
        {
            yield return entry;
        }

        if (depth is > 0 and < 5)
        {
            yield return oddities[random.Next(oddities.Length)];
        }

        foreach (var entry in Enumerable.Range(0, fileCount).Select(number => File($"{number}.jpg")))
        {
            yield return entry;
        }
    }

    private static TaskCompletionSource HoldSubfolders(ScriptedTree tree)
    {
        var answer = new TaskCompletionSource(TaskCreationOptions.RunContinuationsAsynchronously);
        tree.OnOpen = (path, token) => path == "" ? Task.CompletedTask : answer.Task.WaitAsync(token);
        return answer;
    }

    private static void AssertAllReturned(PrefetchBudget budget, ScriptedTree tree)
    {
        Assert.Equal(0, tree.OpenCount);

        // The farthest listing starts only if every byte is free.
        Assert.True(budget.TryStart(PrefetchBudget.MaxDistance - 1));
    }

    private PrefetchBudget Budget(int maxConcurrency = 32) => new(maxConcurrency, SourceTimeout, _clock);

    private IAsyncEnumerable<FoundFile> Find(ScriptedTree tree, string? exclude, CancellationToken cancellationToken)
    {
        var filter = new FileFilter([], exclude is null ? [] : [new Glob(exclude)]);
        return new TreeWalk(tree, ScriptedTree.Root, filter, loop => _loops.Add(loop.Path)).FindAsync(cancellationToken);
    }

    private IAsyncEnumerator<FoundFile> Start(ScriptedTree tree, CancellationToken cancellationToken) =>
        Find(tree, exclude: null, cancellationToken).GetAsyncEnumerator(cancellationToken);

    private Task<List<string>> WalkAsync(ScriptedTree tree, string? exclude = null, CancellationToken cancellationToken = default) =>
        Find(tree, exclude, cancellationToken)
            .Select(file => $"{file.Address.Path} {file.Problem?.Reason}".TrimEnd())
            .ToListAsync(cancellationToken)
            .AsTask();
}
