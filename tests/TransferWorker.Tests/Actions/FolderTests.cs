using TransferWorker.Model;
using TransferWorker.Sources.Folders;

namespace TransferWorker.Tests.Actions;

public sealed class FolderTests(MinioServer minio) : Rig
{
    private string Tree => Bodies.Url($"file://{Folder["share/tree"]}/");

    [Theory]
    [InlineData("*.jpg", "a/b/C.JPG", true)]
    [InlineData("*.jpg", "a/b.jpg.txt", false)]
    [InlineData("/*.jpg", "a/b.jpg", false)]
    [InlineData("a/*.jpg", "a/b/c.jpg", false)]
    [InlineData("a/**/c?.jpg", "a/c1.jpg", true)]
    [InlineData("a/**/c?.jpg", "a/x/y/c1.jpg", true)]
    [InlineData("tmp/", "a/tmp/b", true)]
    [InlineData("tmp/**", "tmp/", true)]
    [InlineData("tmp", "a/tmp2/b", false)]
    [InlineData(".*", "a/.git/config", true)]
    public void A_glob_covers_paths_and_what_lies_below_them(string pattern, string path, bool covers) => Assert.Equal(covers, new Glob(pattern).Matches(path));

    [Fact]
    public async Task A_tree_arrives_under_its_relative_paths_with_odd_names_and_filters()
    {
        string[] kept = [".hidden.jpg", "a/b/c d%20+é.JPG", "back\\slash.jpg"];
        Write([.. kept, "a/notes.txt", "tmp/x.jpg", "../outside.jpg"]);
        ConfigureLocal("Key: '{$relative}', Include: ['*.jpg'], Exclude: tmp/");

        Assert.Equal(Outcome.Stored, (await ProcessAsync(Tree)).Outcome);

        Assert.Equal(kept, StoredFiles);
        Assert.Equal(kept[1], await File.ReadAllTextAsync(Folder[$"store/{kept[1]}"]));
    }

    [Fact]
    public async Task Links_are_followed_once_and_never_out_of_the_prefix()
    {
        Write("a/one", "../other/two", "../../secret/three");
        foreach (var (link, target) in new[] { ("a/loop", ".."), ("up", ".."), ("beside", "../other"), ("../other/back", "../tree"), ("out", "../../secret"), ("dangling", "nowhere") })
        {
            File.CreateSymbolicLink(Folder[$"share/tree/{link}"], target);
        }

        ConfigureLocal("Key: '{$relative}'");
        await RunAsync("send --route r", input: Tree);

        var log = (await RunAsync("run --until-empty", status: 1)).Split('\n');

        Assert.Equal(["a/one", "beside/two"], StoredFiles);
        Assert.Equal(3, LogLines.Events(log, "LinkSkipped").Count());
        Assert.Equal(["source/not_allowed", "source/not_found"], LogLines.Events(log, "FileFailed").Select(line => line.GetProperty("failure").GetString()).Order());
        Assert.Contains("2 of 4 files", Assert.Single(LogLines.Events(log, "DeadLettered")).GetProperty("detail").GetString());
    }

    [Fact]
    public async Task Links_that_overlap_or_lead_into_an_excluded_folder_lose_no_file()
    {
        Write(".releases/v3/x", "../data/2026/y", "../data/z");
        foreach (var (link, target) in new[] { ("current", ".releases/v3"), ("a", "../data/2026"), ("b", "../data") })
        {
            File.CreateSymbolicLink(Folder[$"share/tree/{link}"], target);
        }

        ConfigureLocal("Key: '{$relative}', Exclude: '.*'");
        await ProcessAsync(Tree);

        Assert.Equal(["a/y", "b/2026/y", "b/z", "current/x"], StoredFiles);
    }

    [Theory]
    [InlineData("/{name}", "")]
    [InlineData("/{name}", " ")]
    [InlineData("/{name}/", "")]
    public async Task An_empty_name_does_not_become_its_folder(string source, string name)
    {
        Write("x");
        ConfigureLocal($"Key: k, Source: 'file://{Folder["share/tree"]}{source}'");

        Assert.Contains("{name} is empty", (await FailsAsync("Permanent message/bad_message", Json(new { name }))).Detail);
    }

    [Fact]
    public async Task One_files_rendition_does_not_replace_another_file()
    {
        Write("a.jpg", "a.jpg.webp");
        ConfigureLocal("Key: '{$relative}', NonImages: store, Renditions: { w: { Key: '{$relative}.webp' } }");

        await FailsAsync("Permanent message/collision", Tree);
    }

    [Fact]
    public async Task An_event_for_an_object_that_only_looks_like_a_folder_is_not_ignored()
    {
        ConfigureRoute("Action: transfer, Destination: store, Key: '{$path}'", "Sources: { s: { Prefix: 's3://' } }");
        var marker = Bodies.S3Event(Bodies.Record("b", "d/"));

        Assert.Equal(Outcome.Ignored, (await ProcessAsync(marker)).Outcome);
        await FailsAsync("Permanent message/bad_message", marker.Replace("\"size\":\"0\"", "\"size\":7"));
    }

    [Theory]
    [InlineData("{$name}", "a/x", "b/x", "message/collision")]
    [InlineData("{$relative|lower}", "x", "X", "message/collision")]
    [InlineData("{$relative}", "x", "line\nbreak/x", "message/bad_message")]
    public async Task A_file_that_cannot_have_its_key_is_named_and_the_rest_are_stored(string key, string one, string other, string failure)
    {
        Write(one, other, "z");
        ConfigureLocal($"Key: '{key}'");

        Assert.Matches("(?i)^1 of 3 files .* such as .*x: ", (await FailsAsync($"Permanent {failure}", Tree)).Detail);
        Assert.Equal(["x", "z"], StoredFiles);
    }

    [Fact]
    public async Task An_empty_folder_asks_for_nothing_and_a_missing_or_overlapping_one_fails()
    {
        Directory.CreateDirectory(Folder["share/tree"]);
        ConfigureRoute("Action: transfer, Destination: share/store, Key: '{$relative}'", $"Sources: {{ s: {{ Prefix: 'file://{Folder["share"]}' }} }}");

        Assert.Equal(Outcome.Ignored, (await ProcessAsync(Tree)).Outcome);
        await FailsAsync("Permanent source/not_found", Bodies.Url($"file://{Folder["share/typo"]}/"));
        await FailsAsync("Permanent message/loop", Bodies.Url($"file://{Folder["share"]}/"));
    }

    [Fact]
    public async Task A_redelivery_of_an_S3_folder_reads_only_what_is_missing()
    {
        var (from, to, isBroken) = (await minio.CreateBucketAsync(), await minio.CreateBucketAsync(), true);
        string[] keys = ["a b+c", "d/broken", "d/e"];
        await Task.WhenAll(keys.Select(key => from.PutAsync($"in/{key}", [1])).Append(from.PutAsync("in/empty/", [])).Append(from.PutAsync("in2/x", [1])));
        await using var proxy = ScriptedServer.Proxy(
            minio.Url, exchange => isBroken && exchange.Request.Has("/in/d/broken") ? exchange.ReplyAsync(Reply.S3Error(403, "AccessDenied")) : null);
        UseS3(proxy.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{to}', Key: '{{$relative}}', IfExists: skip", "Sources: { s: { Prefix: 's3://' } }");

        Assert.Contains("such as d/broken", (await FailsAsync("Transient source/forbidden", Bodies.Url($"s3://{from}/in/"))).Detail);
        isBroken = false;
        await ProcessAsync(Bodies.Url($"s3://{from}/in/"));

        Assert.Equal(keys, await to.KeysAsync());
        Assert.Single(proxy.Requests, request => request.Has("/in/d/e"));
        await FailsAsync("Permanent source/not_found", Bodies.Url($"s3://{from}/typo/"));
        await FailsAsync("Permanent message/loop", Bodies.Url($"s3://{to}/"));
    }

    [Fact]
    public async Task Files_spread_over_idle_workers_and_give_way_to_messages()
    {
        var (bucket, running, released) = (await minio.CreateBucketAsync(), 0, new TaskCompletionSource());
        Write([.. Enumerable.Range(0, 50).Select(i => $"slow{i}"), "../quick"]);
        await using var proxy = ScriptedServer.Proxy(minio.Url, exchange => exchange.Request.Has("/slow") ? HoldAsync(exchange) : null);
        UseS3(proxy.Url);
        ConfigureLocal($"Key: '{{$relative}}', Destination: 's3://{bucket}'", "Workers: 8");
        await RunAsync("send --route r", input: Tree);
        var worker = Start("run");

        // Its own worker and the six shared ones. The route's last is kept for messages.
        await Eventually.True(() => running == 7);
        await RunAsync("send --route r", input: Bodies.Url($"file://{Folder["share/quick"]}"));
        await Eventually.True(async () => await bucket.KeysAsync() is ["quick"]);
        Assert.Equal(7, running);
        released.SetResult();

        await Eventually.True(() => Directory.GetFiles(Folder["queue"], "*.msg").Length == 0);
        await worker.StopAsync();
        Assert.Equal((51, 298), ((await bucket.KeysAsync()).Count, LogLines.Events(worker.Output.Split('\n'), "Summary").Single().GetProperty("bytes").GetInt32()));

        async Task HoldAsync(Exchange exchange)
        {
            Interlocked.Increment(ref running);
            await released.Task.WaitAsync(exchange.Connection.Stop);
            await exchange.ForwardAsync(minio.Url);
        }
    }

    [Theory]
    [InlineData(1)]
    [InlineData(4)]
    public async Task More_folders_than_workers_or_turns_at_the_host_all_finish(int workers)
    {
        Write([.. Enumerable.Range(0, 20).Select(i => $"d{i % 3}/{i}")]);
        ConfigureRoute("Action: transfer, Destination: store, Key: '{$id}/{$relative}'", $"Workers: {workers}\nSources: {{ s: {{ Prefix: 'file://{Folder["share"]}', MaxConcurrency: 1 }} }}");
        await RunAsync("send --route r", input: string.Concat(Enumerable.Repeat(Tree, 6)));

        await RunAsync("run --until-empty");

        Assert.Equal(120, StoredFiles.Count);
    }

    [Fact]
    public async Task An_outage_of_the_store_ends_the_walk()
    {
        Write([.. Enumerable.Range(0, 20).Select(i => $"{i}")]);
        await using var store = new ScriptedServer(exchange => exchange.ReplyAsync(Reply.S3Error(404, "NoSuchBucket")));
        UseS3(store.Url);
        ConfigureLocal("Key: '{$relative}', Destination: 's3://gone'");

        await FailsAsync("Outage store/not_found", Tree);

        Assert.Single(store.Requests);
    }

    private void Write(params string[] files) => Array.ForEach(files, file => Folder.Write($"share/tree/{file}", file));

    private void ConfigureLocal(string route, string rest = "") => ConfigureRoute(
        $"Action: transfer, {(route.Contains("Destination") ? "" : "Destination: store, ")}{route}", $"{rest}\nSources: {{ s: {{ Prefix: 'file://{Folder["share"]}' }} }}");
}
