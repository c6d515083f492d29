using Microsoft.Extensions.Logging.Abstractions;
using Microsoft.Extensions.Time.Testing;
using TransferWorker.Model;
using TransferWorker.Queues.Folder;

namespace TransferWorker.Tests.Queues;

/// <summary>Folders with many more messages than the index knows at once.</summary>
public sealed class FolderWindowTests : IDisposable
{
    private const int WindowSize = 4;

    private static readonly FolderIndexLimits Limits = new() { WindowSize = WindowSize, RetriesPerWindow = 2 };
    private static readonly TimeSpan Hour = TimeSpan.FromHours(1);

    private readonly TempFolder _folder = new();
    private readonly FakeTimeProvider _clock = new(DateTimeOffset.UtcNow.AddMinutes(10));

    public void Dispose() => _folder.Dispose();

    [Theory]
    [InlineData("queue", true)]
    [InlineData("queue", false)]
    [InlineData("queue.fifo", true)]
    [InlineData("queue.fifo", false)]
    public async Task Every_message_is_received_once_however_many_are_hidden(string name, bool areReturned)
    {
        using var queue = Open(name);
        await SendAsync(queue, 50, group: number => $"{number}");

        var received = await PollAsync(queue, polls: 60, message => areReturned ? ReturnAsync(queue, message, Hour) : Task.CompletedTask);

        Assert.Equal(Enumerable.Range(0, 50), queue.IsFifo ? received.Order() : received);
        Assert.Equal(new QueueDepth(0, 50), await queue.CountAsync(default));

        _clock.Advance(2 * Hour);
        Assert.Equal(Enumerable.Range(0, 50), (await PollAsync(queue, polls: 60, message => DeleteAsync(queue, message))).Order());
        Assert.Equal(0, (await queue.CountAsync(default)).Total);
    }

    [Theory]
    [InlineData("queue")]
    [InlineData("queue.fifo")]
    public async Task Messages_that_come_back_at_once_leave_a_turn_for_all_others(string name)
    {
        using var queue = Open(name);
        await SendAsync(queue, 30, group: number => $"{number}");

        var received = await PollAsync(queue, polls: 60, message => ReturnAsync(queue, message, TimeSpan.Zero), maxMessages: 1);

        Assert.Equal(Enumerable.Range(0, 30), received.Distinct().Order());
    }

    [Fact]
    public async Task A_retry_has_its_turn_though_messages_arrive_faster_than_they_leave()
    {
        using var queue = Open("queue");
        await SendAsync(queue, 3 * WindowSize);
        await PollAsync(queue, polls: 1, message => ReturnAsync(queue, message, Hour));
        await PollAsync(queue, polls: 1, message => DeleteAsync(queue, message));
        _clock.Advance(Hour);

        var received = await PollAsync(queue, polls: 3, async message =>
        {
            await DeleteAsync(queue, message);
            await queue.SendAsync([new("100"), new("101")], default);
        });

        Assert.Contains(0, received);
    }

    [Theory]
    [InlineData(true)]
    [InlineData(false)]
    public async Task Groups_behind_a_huge_blocked_group_go_on_in_order(bool isHeadReturned)
    {
        using var queue = Open("queue.fifo");
        await SendAsync(queue, 60, group: number => number < 40 ? "huge" : $"{number % 2}");
        var head = Assert.Single(await queue.ReceiveAsync(new(1, TimeSpan.Zero, Hour), default));
        if (isHeadReturned)
        {
            await ReturnAsync(queue, head, Hour);
        }

        var others = await PollAsync(queue, polls: 30, message => DeleteAsync(queue, message));
        _clock.Advance(Hour);
        var huge = await PollAsync(queue, polls: 30, message => DeleteAsync(queue, message));

        Assert.Equal(Enumerable.Range(40, 20).OrderBy(number => number % 2), others.OrderBy(number => number % 2));
        Assert.Equal(Enumerable.Range(0, 40), huge);
    }

    [Theory]
    [InlineData(1, 2)]
    [InlineData(2, 5)]
    [InlineData(3, 25)]
    public async Task Whatever_happens_to_messages_none_passes_one_of_its_group_and_all_arrive(int seed, int groups)
    {
        var random = new Random(seed);
        var groupOf = Enumerable.Range(0, 80).Select(_ => $"{random.Next(groups)}").ToList();
        var left = Enumerable.Range(0, groupOf.Count).ToList();
        List<QueueMessage> held = [];
        using var queue = Open("queue.fifo");
        await SendAsync(queue, groupOf.Count, number => groupOf[number]);

        for (var step = 0; step < 5000 && left.Count > 0; step++)
        {
            var batch = await queue.ReceiveAsync(new(random.Next(1, 5), TimeSpan.Zero, 1000 * Hour), default);
            Assert.Empty(batch.Select(NumberOf).Intersect(held.Select(NumberOf)));
            foreach (var group in batch.GroupBy(message => message.Group, NumberOf))
            {
                Assert.Equal(left.Where(number => groupOf[number] == group.Key).Take(group.Count()), group);
            }

            held.AddRange(batch);
            _clock.Advance(TimeSpan.FromSeconds(1));
            foreach (var message in held.Where(_ => random.Next(3) == 0).ToList())
            {
                held.Remove(message);
                if (random.Next(2) == 0)
                {
                    await ReturnAsync(queue, message, TimeSpan.FromSeconds(random.Next(5)));
                    continue;
                }

                await DeleteAsync(queue, message);
                left.Remove(NumberOf(message));
            }
        }

        Assert.Empty(left);
    }

    [Theory]
    [InlineData("queue")]
    [InlineData("queue.fifo")]
    public async Task The_index_knows_one_window_of_files(string name)
    {
        using var queue = Open(name);
        await SendAsync(queue, 30, group: number => $"{number % 3}");

        Assert.Equal(WindowSize, (await queue.ReceiveAsync(new(10, TimeSpan.Zero, Hour), default)).Length);
    }

    [Theory]
    [InlineData(2, 100, 0)]
    [InlineData(3, 100, 1)]
    [InlineData(2, 4, 1)]
    public async Task Only_a_large_folder_whose_scan_gave_little_rests(int smallFolder, int windowSize, int receivedAtOnce)
    {
        // Each look at the clock moves it, so that a scan takes time.
        _clock.AutoAdvanceAmount = TimeSpan.FromMilliseconds(1);
        using var queue = Open("queue", Limits with { SmallFolder = smallFolder, WindowSize = windowSize });
        await SendAsync(queue, 3);
        await PollAsync(queue, polls: 1, _ => Task.CompletedTask);
        await SendAsync(queue, 1);

        var atOnce = await PollAsync(queue, polls: 1, _ => Task.CompletedTask);
        _clock.Advance(TimeSpan.FromSeconds(1));
        var later = await PollAsync(queue, polls: 1, _ => Task.CompletedTask);

        Assert.Equal((receivedAtOnce, 1 - receivedAtOnce), (atOnce.Count, later.Count));
    }

    [Fact]
    public async Task Unreadable_files_that_fill_several_windows_are_passed_and_then_set_aside()
    {
        using var queue = Open("queue");
        await SendAsync(queue, 11);
        var locks = Directory.GetFiles(queue.Address, "*.msg").Order(StringComparer.Ordinal).Take(10)
            .Select(path => new FileStream(path, FileMode.Open, FileAccess.ReadWrite, FileShare.None))
            .ToList();

        await Assert.ThrowsAsync<QueueException>(() => PollAsync(queue, polls: 1, _ => Task.CompletedTask));
        await Assert.ThrowsAsync<QueueException>(() => PollAsync(queue, polls: 1, _ => Task.CompletedTask));
        Assert.Equal([10], await PollAsync(queue, polls: 1, message => DeleteAsync(queue, message)));
        _clock.Advance(Hour);
        await PollAsync(queue, polls: 3, _ => Task.CompletedTask);

        locks.ForEach(file => file.Dispose());
        Assert.Equal(10, Directory.GetFiles(queue.Address, "*.bad").Length);
    }

    private static int NumberOf(QueueMessage message) => int.Parse(message.ReadBody(), null);

    private static Task SendAsync(FolderQueue queue, int count, Func<int, string>? group = null) =>
        queue.SendAsync([.. Enumerable.Range(0, count).Select(number => new OutgoingMessage($"{number}") { Group = group?.Invoke(number) })], default);

    private static Task DeleteAsync(FolderQueue queue, QueueMessage message) => queue.DeleteAsync([new(message)], default);

    private static Task ReturnAsync(FolderQueue queue, QueueMessage message, TimeSpan delay) =>
        queue.ChangeVisibilityAsync([new(message, delay)], default);

    private static async Task<List<int>> PollAsync(FolderQueue queue, int polls, Func<QueueMessage, Task> handle, int maxMessages = 10)
    {
        List<int> received = [];
        for (var poll = 0; poll < polls; poll++)
        {
            foreach (var message in await queue.ReceiveAsync(new(maxMessages, TimeSpan.Zero, Hour), default))
            {
                received.Add(NumberOf(message));
                await handle(message);
            }
        }

        return received;
    }

    private FolderQueue Open(string name, FolderIndexLimits? limits = null) =>
        new(_folder[name], limits ?? Limits, _clock, NullLogger<FolderQueue>.Instance);
}
