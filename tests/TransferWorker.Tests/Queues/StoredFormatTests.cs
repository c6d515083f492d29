using Microsoft.Extensions.Logging.Abstractions;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Queues.Folder;

namespace TransferWorker.Tests.Queues;

/// <summary>What users have on disk and in their dead-letter queues. Every later version must read these literals.</summary>
public sealed class StoredFormatTests : Rig
{
    private const string Stem = "queue/0639000000000000000-0123456789abcdef0123456789abcdef-e3b0c44298fc1c14";

    private static readonly ReceiveRequest Poll = new(10, TimeSpan.Zero, TimeSpan.FromHours(1));

    [Fact]
    public async Task A_version_1_message_file_is_read()
    {
        Folder.Write($"{Stem}.2.msg", """
            {"version":1,"id":"the-id","sent":"2026-01-02T03:04:05+00:00","attributes":[{"name":"a","type":"String","value":"1"}]}
            first line
            second line
            """);
        using var queue = Open();

        var message = Assert.Single(await queue.ReceiveAsync(Poll, default));

        Assert.Equal(("the-id", "first line\nsecond line", 3, 2026, "1"), (message.Id, message.ReadBody(), message.ReceiveCount, message.Sent.Year, message.ReadAttribute("a")));
    }

    [Fact]
    public void A_version_1_dead_letter_is_read()
    {
        var fields = MessageFields.Pack(
            "body",
            MessageAttribute.Text("transfer.error", "source/not_found on route photos: https://cdn.example.com/a.jpg answered HTTP 404."),
            MessageAttribute.Text("transfer.extra", """{"group":"g","attributes":[{"name":"z","type":"Binary","value":"AP8="}]}"""));
        var letter = new QueueMessage(fields) { Id = "id" };

        Assert.Equal(("source/not_found", "photos", "https://cdn.example.com/a.jpg answered HTTP 404."), DeadLetter.ReadReason(letter));
        Assert.Equal(("g", new MessageAttribute("z", "Binary", "AP8=")), (DeadLetter.Restore(letter).Group, DeadLetter.Restore(letter).Attributes.Single()));
    }

    [Fact]
    public async Task A_damaged_file_is_set_aside_and_the_others_go_on()
    {
        Folder.Write($"{Stem}.0.msg", "{\"version\":1}\nbody");
        using var queue = Open();
        await queue.SendAsync([new("good")], default);

        Assert.Equal("good", Assert.Single(await queue.ReceiveAsync(Poll, default)).ReadBody());
        Assert.True(File.Exists(Folder[$"{Stem}.1.msg.bad"]));
    }

    [Fact]
    public async Task The_next_receiver_takes_over_held_messages_and_respects_delays()
    {
        using var next = Open();
        using (var first = Open())
        {
            await first.SendAsync([new("held"), new("delayed")], default);
            await first.ChangeVisibilityAsync([new((await first.ReceiveAsync(Poll, default))[1], TimeSpan.FromHours(1))], default);
            Assert.Contains("one receiver at a time", (await Assert.ThrowsAsync<QueueException>(() => next.ReceiveAsync(Poll, default))).Message);
        }

        var message = Assert.Single(await next.ReceiveAsync(Poll, default));

        Assert.Equal(("held", 2), (message.ReadBody(), message.ReceiveCount));
    }

    private FolderQueue Open() => new(Folder["queue"], TimeProvider.System, NullLogger<FolderQueue>.Instance);
}
