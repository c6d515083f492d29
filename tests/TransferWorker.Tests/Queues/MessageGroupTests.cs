using System.Collections.Concurrent;
using System.Text.Json.Nodes;
using TransferWorker.Model;
using TransferWorker.Tests.Compatibility;

namespace TransferWorker.Tests.Queues;

/// <summary>On a standard queue a group names a tenant. It is kept, and never made up.</summary>
public sealed class MessageGroupTests : Rig
{
    private const string Archive = "Action: archive, Destination: ./store, Key: '{id}'";
    private const string Uuid = "0f8fad5b-d9cb-469f-a165-70867728950e";

    private readonly ConcurrentQueue<JsonNode> _entries = new();

    [Theory]
    [InlineData("q", "--group tenant", "tenant")]
    [InlineData("q", "", null)]
    [InlineData("q.fifo", "", "default")]
    public async Task Send_gives_SQS_the_group(string queue, string option, string? group)
    {
        await using var sqs = Sqs(refusesGroups: false);
        ConfigureRoute($"Queue: '{sqs.Url}/1/{queue}', {Archive}");

        await RunAsync($"send --route r {option}", input: "{}");

        var entry = Assert.Single(_entries);
        Assert.Equal((group, queue == "q.fifo"), ((string?)entry["MessageGroupId"], entry["MessageDeduplicationId"] is not null));
    }

    [Theory]
    [InlineData("dead", "tenant")]
    [InlineData("dead", null)]
    [InlineData("dead.fifo", "tenant")]
    [InlineData("dead.fifo", Uuid)]
    [InlineData("dead.fifo", null)]
    public async Task A_dead_letter_is_redriven_with_the_group_it_had(string deadLetters, string? group)
    {
        ConfigureRoute($"Queue: queue, DeadLetterQueue: {deadLetters}, {Archive}");
        await RunAsync(group is null ? "send --route r" : $"send --route r --group {group}", input: "{}");

        await RunAsync("run --until-empty", status: 1);
        await RunAsync("redrive --route r");

        var header = Assert.Single(StoredMessage.AllIn(Folder["queue"])).Header;
        Assert.Equal((group, 0), ((string?)header["group"], header["attributes"]!.AsArray().Count));
    }

    [Theory]
    [InlineData(false, "tenant")]
    [InlineData(true, null)]
    public async Task A_dead_letter_in_SQS_has_its_group_unless_the_queue_refuses_it(bool refusesGroups, string? group)
    {
        await using var sqs = Sqs(refusesGroups);
        ConfigureRoute($"Queue: ./queue, DeadLetterQueue: '{sqs.Url}/1/dead', {Archive}");
        WriteMessage("queue", "tenant");

        await RunAsync("run --until-empty", status: 1);

        var entry = Assert.Single(_entries);
        Assert.Equal(group, (string?)entry["MessageGroupId"]);
        Assert.Contains("tenant", (string?)entry["MessageAttributes"]!["transfer.extra"]!["StringValue"]);
    }

    [Theory]
    [InlineData("dead", null, """{"group":"tenant","attributes":[]}""", "tenant")]
    [InlineData("dead", null, null, null)]
    [InlineData("dead.fifo", "tenant", null, "tenant")]
    [InlineData("dead.fifo", Uuid, null, null)]
    public async Task A_version_1_dead_letter_is_redriven_to_SQS(string deadLetters, string? letterGroup, string? extra, string? group)
    {
        await using var sqs = Sqs(refusesGroups: false);
        ConfigureRoute($"Queue: '{sqs.Url}/1/q', DeadLetterQueue: ./{deadLetters}, {Archive}");
        WriteMessage(deadLetters, letterGroup, extra is null ? [] : [MessageAttribute.Text("transfer.extra", extra)]);

        await RunAsync("redrive --route r");

        Assert.Equal(group, (string?)Assert.Single(_entries)["MessageGroupId"]);
    }

    private void WriteMessage(string queue, string? group, params MessageAttribute[] own)
    {
        var attributes = own.Select(attribute => new { name = attribute.Name, type = attribute.Type, value = attribute.Value });
        var header = Json(new { version = 1, id = "id", sent = DateTimeOffset.UnixEpoch, group, attributes });
        Folder.Write($"{queue}/0639000000000000000-0123456789abcdef0123456789abcdef-e3b0c44298fc1c14.0.msg", header + "\n{}");
    }

    private ScriptedServer Sqs(bool refusesGroups)
    {
        var server = new ScriptedServer(async exchange =>
        {
            var entry = JsonNode.Parse(await exchange.ReadBodyAsync())!["Entries"]?[0];
            if (entry is null)
            {
                await exchange.ReplyAsync(Reply.Sqs("{}"));
            }
            else if (refusesGroups && entry["MessageGroupId"] is not null)
            {
                await exchange.ReplyAsync(Reply.Sqs("""{"Failed":[{"Id":"0","Code":"InvalidParameterValue","SenderFault":true}]}"""));
            }
            else
            {
                _entries.Enqueue(entry);
                await exchange.ReplyAsync(Reply.Sqs(Json(new { Successful = new[] { Accept(entry) } })));
            }
        });
        UseSqs(server.Url);
        return server;
    }

    // The SDK checks the digests of what it sent.
    private static object Accept(JsonNode entry)
    {
        var attributes = entry["MessageAttributes"]?.AsObject().ToDictionary(
            attribute => attribute.Key,
            attribute => new Amazon.SQS.Model.MessageAttributeValue { DataType = "String", StringValue = (string?)attribute.Value!["StringValue"] });
        return new
        {
            Id = "0",
            MessageId = "m",
            MD5OfMessageBody = Amazon.SQS.Internal.ValidationResponseHandler.CalculateMD5((string)entry["MessageBody"]!),
            MD5OfMessageAttributes = attributes is null ? null : Amazon.SQS.Internal.ValidationResponseHandler.CalculateMD5(attributes),
        };
    }
}
