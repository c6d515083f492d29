using Microsoft.Extensions.Logging.Abstractions;
using TransferWorker.Model;
using TransferWorker.Queues;
using TransferWorker.Queues.Folder;
using TransferWorker.Queues.Sqs;

namespace TransferWorker.Tests.Queues;

/// <summary>The same behaviour is asked of SQS, through either client, and of the folder queue.</summary>
public abstract class QueueContractTests : Rig
{
    private static readonly ReceiveRequest Poll = new(10, TimeSpan.Zero, TimeSpan.FromMinutes(5));

    [Fact]
    public async Task A_message_is_hidden_until_it_is_returned_and_gone_once_deleted()
    {
        using var queue = Open(await CreateAsync(fifo: false));
        MessageAttribute[] attributes = [new("bytes", "Binary", "AP8="), new("count", "Number.int", "7")];
        await queue.SendAsync([new("caf\u00e9\r\n日本") { Attributes = attributes }], default);

        var first = Assert.Single(await queue.ReceiveAsync(Poll, default));
        Assert.Empty(await queue.ReceiveAsync(Poll, default));
        Assert.Equal(new QueueDepth(0, 1), await queue.CountAsync(default));
        await queue.ChangeVisibilityAsync([new(first)], default);
        var second = Assert.Single(await queue.ReceiveAsync(Poll, default));
        BatchEntry stale = new(first), deleted = new(second);
        await queue.ChangeVisibilityAsync([stale], default);
        await queue.DeleteAsync([deleted], default);

        Assert.Equal((first.Id, first.Sent, "caf\u00e9\r\n日本", 2), (second.Id, second.Sent, second.ReadBody(), second.ReceiveCount));
        Assert.Equal(attributes, second.ReadAttributes());
        Assert.Equal((EntryStatus.Refused, EntryStatus.Done, 0), (stale.Status, deleted.Status, (await queue.CountAsync(default)).Total));
    }

    [Fact]
    public async Task A_FIFO_group_is_stored_in_order_though_one_of_its_messages_fails_at_first()
    {
        var failures = new Times(4);
        await using var files = new ScriptedServer(exchange => exchange.Request.Has("/a/3") && failures.Take() ? exchange.ReplyAsync(500) : exchange.ReplyAsync(200, exchange.Request.Path));
        ConfigureRoute($"Queue: '{await CreateAsync(fifo: true)}', Action: transfer, Destination: ./store, Key: '{{g}}', RetryDelay: 1s", $"Sources: {{ s: {{ Prefix: '{files.Url}' }} }}");
        foreach (var g in (string[])["a", "b"])
        {
            await RunAsync($"send --route r --group {g}", input: string.Concat(Enumerable.Range(0, 15).Select(i => Json(new { g, url = $"{files.Url}/{g}/{i}" }))));
        }

        await RunAsync("run --until-empty");

        Assert.Equal([0, 1, 2, 3, 3, 3, 3, .. Enumerable.Range(3, 12)], files.Requests.Where(request => request.Has("/a/")).Select(request => int.Parse(request.Path[3..], null)));
        Assert.Equal(("/a/14", "/b/14"), (File.ReadAllText(Folder["store/a"]), File.ReadAllText(Folder["store/b"])));
    }

    [Theory]
    [InlineData(false, false, 1)]
    [InlineData(false, false, 10)]
    [InlineData(true, true, 10)]
    [InlineData(true, false, 9)]
    [InlineData(false, true, 0)]
    public async Task A_dead_letter_has_its_reason_and_is_redriven_as_it_was_sent(bool fromFifo, bool toFifo, int attributeCount)
    {
        var (from, to) = (await CreateAsync(fromFifo), await CreateAsync(toFifo));
        ConfigureRoute($"Queue: '{from}', DeadLetterQueue: '{to}', Action: archive, Destination: ./store, Key: '{{id}}'");
        var sent = new OutgoingMessage("{ \"no\": \"id é\" }")
        {
            Group = fromFifo ? "g1" : null,
            Attributes = [.. Enumerable.Range(0, attributeCount).Select(i => i == 9 ? new MessageAttribute("a9", "Binary", "AP8=") : MessageAttribute.Text($"a{i}", $"{i}"))],
        };
        using (var queue = Open(from))
        {
            await queue.SendAsync([sent, new("""{"id":"good"}""") { Group = "g1" }], default);
        }

        await RunAsync("run --until-empty", status: 1);
        var listing = await RunAsync("redrive --route r --dry-run");
        var moved = await RunAsync("redrive --route r");

        Assert.Equal(["good"], StoredFiles);
        Assert.Matches(@"1 +message/bad_message +such as: Key: The message has no value for \{id\}", listing);
        Assert.Contains("Moved 1 dead letter", moved);
        using IMessageQueue source = Open(from), deadLetters = Open(to);
        var back = Assert.Single(await source.ReceiveAsync(Poll, default));
        Assert.Equal((sent.Body, fromFifo ? "g1" : null, 0), (back.ReadBody(), back.Group, (await deadLetters.CountAsync(default)).Total));
        Assert.Equal(sent.Attributes, back.ReadAttributes().OrderBy(attribute => attribute.Name, StringComparer.Ordinal));
    }

    [Theory]
    [InlineData(false)]
    [InlineData(true)]
    public async Task A_large_message_is_sent_with_all_that_a_small_one_has(bool fifo)
    {
        using var queue = Open(await CreateAsync(fifo));
        var body = string.Concat(Enumerable.Repeat("\"é\\\n日x", 30_000));
        MessageAttribute[] attributes = [new("bytes", "Binary", "AP8="), new("count", "Number.int", "7"), MessageAttribute.Text("text", "é\"")];

        await queue.SendAsync([new(body) { Attributes = attributes, Group = fifo ? "g" : null }], default);

        var received = Assert.Single(await queue.ReceiveAsync(Poll, default));
        Assert.Equal((body, fifo ? "g" : null), (received.ReadBody(), received.Group));
        Assert.Equal(attributes, received.ReadAttributes().OrderBy(attribute => attribute.Name));
    }

    [Fact]
    public async Task A_body_of_one_mebibyte_is_archived_or_dead_lettered_whole()
    {
        var to = await CreateAsync(fifo: false);
        ConfigureRoute($"Queue: '{await CreateAsync(fifo: false)}', DeadLetterQueue: '{to}', Action: archive, Destination: ./store, Key: '{{id}}'");
        var good = Json(new { filler = new string('x', QueueMessage.MaxBytes - 22), id = "k" });
        var bad = good.Replace("\"id\"", "\"no\"");
        await RunAsync("send --route r", input: good + bad);

        await RunAsync("run --until-empty", status: 1);

        using var deadLetters = Open(to);
        Assert.Equal((QueueMessage.MaxBytes, good), (good.Length, File.ReadAllText(Folder["store/k"])));
        Assert.Equal(bad, Assert.Single(await deadLetters.ReceiveAsync(Poll, default)).ReadBody());
    }

    [Fact]
    public async Task Redrive_leaves_what_is_another_routes_in_a_shared_queue()
    {
        var (shared, common) = (await CreateAsync(fifo: false), "Action: archive, Destination: ./store, Key: '{id}'");
        ConfigureRoute($"Queue: '{await CreateAsync(false)}', DeadLetterQueue: '{shared}', {common}", $"  other: {{ Queue: '{await CreateAsync(false)}', DeadLetterQueue: '{shared}', {common} }}");
        var failure = new Failure(FailureKind.Permanent, Stage.Source, Reason.NotFound, "Gone.");
        using (var queue = Open(shared))
        {
            await queue.SendAsync(
                [new("no reason"), .. ((string[])["r", "other"]).Select(route => DeadLetter.Forms(new(MessageFields.Pack(route)) { Id = route }, route, failure, toFifo: false).First())], default);
        }

        Assert.Contains("Moved 1 dead letter", await RunAsync("redrive --route r"));

        using var after = Open(shared);
        Assert.Equal(["no reason", "other"], (await after.ReceiveAsync(Poll, default)).Select(letter => letter.ReadBody()).Order());
    }

    /// <summary>Returns the new queue's URL or folder.</summary>
    protected abstract Task<string> CreateAsync(bool fifo);

    internal abstract IMessageQueue Open(string address);
}

public abstract class SqsContractTests(SqsServer sqs, string client) : QueueContractTests
{
    protected override async Task<string> CreateAsync(bool fifo)
    {
        UseSqs(sqs.Url);
        Variables["SqsClient"] = client;
        return (await sqs.CreateQueueAsync(fifo)).Url;
    }

    internal override IMessageQueue Open(string address) => TestQueues.OpenSqs(address, Enum.Parse<SqsClient>(client, ignoreCase: true));
}

public sealed class TunedSqsContractTests(SqsServer sqs) : SqsContractTests(sqs, "tuned");

public sealed class SdkSqsContractTests(SqsServer sqs) : SqsContractTests(sqs, "sdk");

public sealed class FolderContractTests : QueueContractTests
{
    protected override Task<string> CreateAsync(bool fifo) => Task.FromResult(Folder[$"{Guid.NewGuid()}{(fifo ? ".fifo" : "")}"]);

    internal override IMessageQueue Open(string address) => new FolderQueue(address, TimeProvider.System, NullLogger<FolderQueue>.Instance);
}
