using Microsoft.Extensions.Logging.Abstractions;
using TransferWorker.Model;
using TransferWorker.Queues.Folder;

namespace TransferWorker.Tests.Queues;

public sealed class UnreadableFileTests : Rig
{
    // The oldest message of the group "g".
    private const string Stem = "0000000000000000001-0123456789abcdef0123456789abcdef-cd0aa9856147b6c5";
    private const string Content = """{"version":1,"id":"id","sent":"2026-01-02T03:04:05+00:00","group":"g"}""" + "\nfirst";

    private static readonly ReceiveRequest Poll = new(10, TimeSpan.Zero, TimeSpan.FromHours(1));

    private readonly Clock _clock = new();

    [Theory]
    [InlineData("folder")]
    [InlineData("pipe")]
    [InlineData("link to a pipe")]
    [InlineData("link to nothing")]
    public async Task What_only_has_a_messages_name_is_set_aside(string kind)
    {
        using var queue = Open("queue");
        await queue.SendAsync([new("good")], default);
        var path = Folder[$"queue/{Stem}.0.msg"];
        if (kind == "folder")
        {
            Folder.Write($"queue/{Stem}.0.msg/inside", "kept");
        }
        else if (kind.EndsWith("pipe", StringComparison.Ordinal))
        {
            Assert.SkipWhen(OperatingSystem.IsWindows(), "Windows has no pipes in folders.");
            await ChildProcess.RunAsync("mkfifo", [kind == "pipe" ? path : Folder["target"]]);
        }

        if (kind.StartsWith("link", StringComparison.Ordinal))
        {
            File.CreateSymbolicLink(path, Folder["target"]);
        }

        Assert.Equal(["good"], await Task.Run(() => ReceiveAsync(queue)).WaitAsync(TimeSpan.FromSeconds(5)));
        Assert.Equal(new QueueDepth(0, 1), await queue.CountAsync(default));
        Assert.Single(Directory.GetFileSystemEntries(Folder["queue"], "*.bad"));
    }

    [Fact]
    public async Task A_file_that_fails_briefly_holds_back_only_its_own_group()
    {
        using var queue = Open("queue.fifo");
        await queue.SendAsync([new("second") { Group = "g" }, new("other") { Group = "h" }], default);

        using (Lock(Folder.Write($"queue.fifo/{Stem}.0.msg", Content)))
        {
            Assert.Equal(["other"], await ReceiveAsync(queue));
        }

        var messages = await queue.ReceiveAsync(Poll, default);
        Assert.Equal([("first", 1), ("second", 1)], messages.Select(message => (message.ReadBody(), message.ReceiveCount)));
    }

    [Fact]
    public async Task A_file_that_keeps_failing_is_set_aside_whole_and_can_be_put_back()
    {
        using var queue = Open("queue");
        await queue.SendAsync([new("good")], default);
        using (Lock(Folder.Write($"queue/{Stem}.0.msg", Content)))
        {
            Assert.Equal(["good"], await ReceiveAsync(queue));
            _clock.Now += TimeSpan.FromMinutes(1);
            Assert.Empty(await ReceiveAsync(queue));
        }

        File.Move(Folder[$"queue/{Stem}.1.msg.bad"], Folder[$"queue/{Stem}.1.msg"]);
        File.SetLastWriteTimeUtc(Folder[$"queue/{Stem}.1.msg"], DateTime.UnixEpoch);

        Assert.Equal(["first"], await ReceiveAsync(queue));
    }

    [Fact]
    public async Task A_file_that_cannot_be_set_aside_is_reported_once_the_others_are_taken()
    {
        using var queue = Open("queue");
        await queue.SendAsync([new("good")], default);
        var path = Folder.Write($"queue/{Stem}.0.msg", "damaged");
        Folder.Write($"queue/{Stem}.1.msg.bad/in-the-way", "");

        Assert.Equal(["good"], await ReceiveAsync(queue));
        Assert.Contains(Stem, (await Assert.ThrowsAsync<QueueException>(() => ReceiveAsync(queue))).Message);
        Assert.True(File.Exists(path));
    }

    private static FileStream Lock(string path) => new(path, FileMode.Open, FileAccess.ReadWrite, FileShare.None);

    private static async Task<IEnumerable<string>> ReceiveAsync(FolderQueue queue) =>
        (await queue.ReceiveAsync(Poll, default)).Select(message => message.ReadBody());

    private FolderQueue Open(string name) => new(Folder[name], _clock, NullLogger<FolderQueue>.Instance);

    private sealed class Clock : TimeProvider
    {
        public DateTimeOffset Now { get; set; } = DateTimeOffset.UtcNow;

        public override DateTimeOffset GetUtcNow() => Now;
    }
}
