using System.Text;
using System.Text.Json.Nodes;

namespace TransferWorker.Tests.Queues;

public sealed class TunedSqsFaultTests(SqsServer sqs, MinioServer minio) : SqsFaultTests(sqs, minio);

public sealed class SdkSqsFaultTests : SqsFaultTests
{
    public SdkSqsFaultTests(SqsServer sqs, MinioServer minio)
        : base(sqs, minio) => Variables["SqsClient"] = "sdk";
}

/// <summary>The whole worker, on the emulator behind a proxy that answers as SQS can.</summary>
public abstract class SqsFaultTests(SqsServer sqs, MinioServer minio) : Rig
{
    private const string Archive = "Action: archive, Destination: ./store, Key: '{id}'";

    [Theory]
    [InlineData("""{"Failed":[{"Id":"0","Code":"InternalError","SenderFault":false}]}""", 1)]
    [InlineData("{}", 1)]
    [InlineData("""{"Failed":[{"Id":"0","Code":"ReceiptHandleIsInvalid","SenderFault":true}]}""", 2)]
    public async Task A_delete_that_fails_inside_a_200_is_repeated_unless_it_is_the_senders_fault(string reply, int timesStored)
    {
        var (queue, once) = (await sqs.CreateQueueAsync(), new Times(1));
        await using var proxy = Proxy(exchange => exchange.Request.Operation == "DeleteMessageBatch" && once.Take() ? exchange.ReplyAsync(Reply.Sqs(reply)) : null);
        ConfigureRoute($"Queue: '{queue}', {Archive}, VisibilityTimeout: 5s");
        await queue.SendAsync("""{"id":1}""");

        var output = await RunAsync("run --until-empty");

        Assert.Contains($"\"stored\":{timesStored},", output);
        Assert.Equal(timesStored == 2, output.Contains("ReceiptHandleIsInvalid"));
        Assert.True(await queue.IsEmptyAsync());
    }

    [Fact]
    public async Task A_receive_that_never_answers_times_out_and_shows_in_readiness()
    {
        var (queue, isDown) = (await sqs.CreateQueueAsync(), true);
        await using var proxy = Proxy(exchange => isDown ? exchange.HangAsync() : null);
        ConfigureRoute($"Queue: '{queue}', {Archive}, PollWait: 1s");
        await queue.SendAsync("""{"id":1}""");
        var worker = Start("run");

        await worker.LogsAsync("ReceiveFailed");
        Assert.Equal((200, 503), (await worker.Port.StatusAsync("/healthz"), await worker.Port.StatusAsync("/readyz")));
        Assert.Equal(1, OperationsPort.Value(await worker.Port.ScrapeAsync(), "transfer_poller_stalled"));
        isDown = false;

        await Eventually.True(queue.IsEmptyAsync);
        Assert.Equal(200, await worker.Port.StatusAsync("/readyz"));
        await worker.StopAsync();
    }

    [Fact]
    public async Task A_FIFO_receive_is_repeated_under_the_same_attempt_id_and_an_empty_reply_has_no_list()
    {
        List<string> ids = [];
        await using var server = new ScriptedServer(async exchange =>
        {
            if (JsonNode.Parse(await exchange.ReadBodyAsync())!["ReceiveRequestAttemptId"] is { } id)
            {
                ids.Add(id.ToString());
            }

            await exchange.ReplyAsync(Reply.Sqs(ids.Count == 1 ? """{"__type":"InternalError"}""" : "{}", ids.Count == 1 ? 500 : 200));
        });
        UseSqs(server.Url);
        ConfigureRoute($"Queue: '{server.Url}/1/q.fifo', {Archive}");

        await RunAsync("run --until-empty");

        Assert.Equal([ids[0], ids[0]], ids);
    }

    [Fact]
    public async Task The_heartbeat_overrides_a_short_visibility_timeout_on_the_queue()
    {
        var queue = await sqs.CreateQueueAsync(attributes: new() { ["VisibilityTimeout"] = "1" });
        await using var files = new ScriptedServer(async exchange =>
        {
            await Task.Delay(9000);
            await exchange.ReplyAsync(200, "x");
        });
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{queue}', Action: transfer, Destination: ./store, Key: k, VisibilityTimeout: 6s", $"Sources: {{ s: {{ Prefix: '{files.Url}' }} }}");
        await queue.SendAsync(Bodies.Url(files.Url));

        await RunAsync("run --until-empty");

        Assert.Single(files.Requests);
    }

    [Fact]
    public async Task A_dead_letter_queue_with_a_low_size_limit_gets_a_shorter_reason()
    {
        var (queue, dead) = (await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync());
        await using var proxy = new ScriptedServer(async exchange =>
        {
            var isTooLong = exchange.Request.Operation == "SendMessageBatch" && Encoding.UTF8.GetString(await exchange.ReadBodyAsync()).Contains("has no value");
            await (isTooLong ? exchange.ReplyAsync(Reply.Sqs("""{"Failed":[{"Id":"0","Code":"InvalidParameterValue","SenderFault":true}]}""")) : exchange.ForwardAsync(sqs.Url));
        });
        UseSqs(proxy.Url);
        ConfigureRoute($"Queue: '{queue}', DeadLetterQueue: '{dead}', {Archive}");
        await queue.SendAsync("{}");

        await RunAsync("run --until-empty", status: 1);

        Assert.Equal("message/bad_message on route r", Assert.Single(await dead.DrainAsync()).MessageAttributes["transfer.error"].StringValue);
    }

    [Fact]
    public async Task Without_a_DeadLetterQueue_bad_messages_are_logged_and_left_to_the_queues_own_policy()
    {
        var dead = await sqs.CreateQueueAsync();
        var policy = Json(new { deadLetterTargetArn = (await sqs.Sdk.GetQueueAttributesAsync(dead.Url, ["QueueArn"])).QueueARN, maxReceiveCount = 2 });
        var queue = await sqs.CreateQueueAsync(attributes: new() { ["RedrivePolicy"] = policy });
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{queue}', {Archive}, RetryDelay: 1s, PollWait: 1s");
        await queue.SendAsync("not json", "{}", """{"id":"../x"}""", """{"id":"good"}""");
        var worker = Start("run");

        await Eventually.True(async () => (await dead.CountAsync()).Visible == 3);

        Assert.Equal(["good"], StoredFiles);
        Assert.All(["not valid JSON", "no value for {id}", "'..' segment"], cause => Assert.Contains(cause, worker.Output));
    }

    [Fact]
    public async Task Send_says_which_messages_of_a_batch_the_queue_refused()
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(Reply.Sqs(
            """{"Successful":[{"Id":"0","MD5OfMessageBody":"99914b932bd37a50b983c5e7c90ae93b"}],"Failed":[{"Id":"1","Code":"InvalidMessageContents","SenderFault":true}]}""")));
        UseSqs(server.Url);
        ConfigureRoute($"Queue: '{server.Url}/1/q', Action: archive, Destination: ./store, Key: '{{$id}}'");

        Assert.Contains("Messages 1 to 2 were sent, except number 2.", await RunAsync("send --route r", status: 1, input: "{}\n{}"));
    }

    [Fact]
    public async Task A_missing_queue_is_named_as_the_cause()
    {
        await sqs.StartAsync();
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{sqs.Url}/000000000000/missing', Action: archive, Destination: ./store, Key: '{{$id}}'");

        var output = await RunAsync("run --until-empty", status: 1);

        Assert.Contains("receive/not_found", output);
        Assert.Matches("not drained. .*Check the queue's URL", output);
    }

    [Fact]
    public async Task A_missing_bucket_pauses_the_route_and_creating_it_resumes_it()
    {
        var (queue, dead, name) = (await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync(), $"b{Guid.NewGuid():N}");
        await minio.StartAsync();
        UseSqs(sqs.Url);
        UseS3(minio.Url);
        ConfigureRoute($"Queue: '{queue}', DeadLetterQueue: '{dead}', Action: archive, Destination: 's3://{name}', Key: '{{id}}', MaxAttempts: 1, RetryDelay: 1s, PollWait: 1s");
        await queue.SendAsync(Enumerable.Range(0, 50).Select(id => Json(new { id })));
        var worker = Start("run");

        await worker.LogsAsync("StillPaused");
        Assert.Equal((200, 503), (await worker.Port.StatusAsync("/healthz"), await worker.Port.StatusAsync("/readyz")));
        Assert.Equal(1, OperationsPort.Value(await worker.Port.ScrapeAsync(), "transfer_route_paused"));
        var bucket = await minio.CreateBucketAsync(name);

        await Eventually.True(queue.IsEmptyAsync);
        Assert.Equal((50, true), ((await bucket.KeysAsync()).Count, await dead.IsEmptyAsync()));
    }

    private ScriptedServer Proxy(Func<Exchange, Task?> fault)
    {
        var proxy = ScriptedServer.Proxy(sqs.Url, fault);
        UseSqs(proxy.Url);
        return proxy;
    }
}
