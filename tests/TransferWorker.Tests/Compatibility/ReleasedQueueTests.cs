namespace TransferWorker.Tests.Compatibility;

public sealed class ReleasedQueueTests : ReleaseRig
{
    [Fact]
    public async Task The_queues_give_the_files_that_the_release_stored_from_them()
    {
        Restore("queues", "queues");

        await RunAsync("run --until-empty");

        var keys = KeysIn(Fixture("store"));
        Assert.Equal(keys, KeysIn(Folder["store"]));
        Assert.All(keys, key => Assert.Equal(File.ReadAllBytes(Fixture($"store/{key}")), File.ReadAllBytes(Folder[$"store/{key}"])));
        Assert.Empty(Directory.GetFiles(Folder["queues"], "*.msg*", SearchOption.AllDirectories));
    }

    [Fact]
    public async Task A_returned_message_keeps_its_receive_count()
    {
        Restore("queues/events", "queues/events");
        Variables["Routes__events__Key"] = "{absent}";
        Variables["Routes__events__RetryDelay"] = "1h";

        await RunAsync("run --until-empty", status: 1);

        Assert.Equal(["2", "1", "1"], StoredMessage.AllIn(Folder["queues/events"]).Select(message => message.FileName.Split('.')[1]));
    }

    [Fact]
    public async Task A_returned_message_stays_hidden_until_its_modification_time()
    {
        Restore("queues/events", "queues/events");
        var returned = Directory.GetFiles(Folder["queues/events"], "*.1.msg").Single();
        File.SetLastWriteTimeUtc(returned, DateTime.UtcNow.AddHours(1));

        // It is the oldest, so it would be received before the others.
        Start("run");
        await Eventually.True(() => Directory.GetFiles(Folder["queues/events"], "*.msg").Length <= 1);

        Assert.True(File.Exists(returned));
    }

    [Fact]
    public async Task A_FIFO_queue_keeps_the_order_of_each_group_and_new_messages_join_the_end()
    {
        string[] customers = ["anna", "björn", "chen"];
        Restore("queues/orders.fifo", "queues/orders.fifo");
        Variables["Routes__orders__Destination"] = "s3://orders";
        foreach (var customer in customers)
        {
            await RunAsync($"send --route orders --group {customer}", input: Json(new { customer, step = 5 }));
        }

        Assert.Equal(customers.Length, StoredMessage.AllIn(Folder["queues/orders.fifo"]).DistinctBy(message => message.GroupHash).Count());
        await RunAsync("run --until-empty");

        var written = StandIn.Requests.Select(request => Uri.UnescapeDataString(request.Path).Split('/'));
        var steps = written.ToLookup(path => path[^2], path => path[^1]);
        Assert.All(customers, customer => Assert.Equal(["1.json", "2.json", "3.json", "4.json", "5.json"], steps[customer]));
    }

    [Theory]
    [InlineData("failing", "failing")]
    [InlineData("failing-fifo", "failing.fifo")]
    public async Task Redrive_restores_dead_letters_as_they_were_sent(string route, string queue)
    {
        Restore("dead-letters/failed", "queues");

        var output = await RunAsync($"redrive --route {route}");

        Assert.Contains("2  message/bad_message", output);
        Assert.Equal(Contents(Fixture($"dead-letters/sent/{queue}")), Contents(Folder[$"queues/{queue}"]));
        Assert.Empty(Contents(Folder[$"queues/{route}-dead"]));
    }

    [Fact]
    public async Task The_same_failures_give_the_same_dead_letters()
    {
        Restore("dead-letters/sent", "queues");

        await RunAsync("run --until-empty", status: 1);

        Assert.Equal(Contents(Fixture("dead-letters/failed/failing-dead")), Contents(Folder["queues/failing-dead"]));
        Assert.Equal(Contents(Fixture("dead-letters/failed/failing-fifo-dead")), Contents(Folder["queues/failing-fifo-dead"]));
    }

    private static List<string> Contents(string queue) =>
        [.. StoredMessage.AllIn(queue).Select(message => message.Content).Order(StringComparer.Ordinal)];
}
