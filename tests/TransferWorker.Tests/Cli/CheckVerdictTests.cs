using System.Text;

namespace TransferWorker.Tests.Cli;

/// <summary><c>check</c> says "ok" only of what it proved, and "maybe" fails nothing.</summary>
public sealed class CheckVerdictTests(MinioServer minio, SqsServer sqs) : Rig
{
    private const string Transfer = "Action: transfer, Destination: ./store, Key: '{$name}'";
    private const string JsonType = "Content-Type: application/json";

    [Fact]
    public async Task A_bucket_that_denies_everything_is_not_ok()
    {
        await using var s3 = new ScriptedServer(exchange => exchange.ReplyAsync(Reply.S3Error(403, "AccessDenied")));
        UseS3(s3.Url);
        ConfigureRoute(Transfer, "Sources: { s: { Prefix: 's3://denied/in' } }");

        Assert.Matches("(?m)^maybe source s: .*Not proved: .*AccessDenied", await RunAsync("check"));
    }

    [Theory]
    [InlineData(2, false, true, "Raise maxReceiveCount to 5")]
    [InlineData(5, true, false, "may give them up untried. Set the route's DeadLetterQueue")]
    [InlineData(5, true, true, null)]
    [InlineData(3, false, false, null)]
    public async Task Check_and_the_start_up_log_say_where_SQS_could_give_up_a_healthy_message(int maxReceives, bool isFifo, bool hasDeadLetters, string? remedy)
    {
        var dead = await sqs.CreateQueueAsync(isFifo);
        var queue = await sqs.CreateRedrivingQueueAsync(dead, maxReceives, isFifo);
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{queue}', {(hasDeadLetters ? $"DeadLetterQueue: '{dead}', " : "")}Action: archive, Destination: ./store, Key: '{{$id}}'");

        string[] outputs = [await RunAsync("check"), await RunAsync("run --until-empty")];

        Assert.All(outputs, output => Assert.Equal(remedy is not null, output.Contains(remedy ?? "its queue")));
    }

    [Fact]
    public async Task A_bucket_is_ok_only_once_an_object_of_it_has_been_opened()
    {
        var bucket = await minio.CreateBucketAsync();
        await bucket.PutAsync("open/a b", [1]);
        await bucket.PutAsync("closed/a", [1]);
        await using var s3 = ScriptedServer.Proxy(
            minio.Url,
            exchange => exchange.Request.Path.EndsWith("/closed/a", StringComparison.Ordinal)
                ? exchange.ReplyAsync(Reply.S3Error(403, "AccessDenied"))
                : null);
        UseS3(s3.Url);
        string[] names = ["open", "closed", "empty"];
        var sources = names.Select(name => $"{name}: {{ Prefix: 's3://{bucket}/{name}' }}");
        ConfigureRoute(Transfer, $"Sources: {{ {string.Join(", ", sources)} }}");

        var output = await RunAsync("check");

        Assert.Matches("(?m)^maybe source closed: .*s3:GetObject", output);
        Assert.Matches("(?m)^maybe source empty: .*holds no object", output);
        Assert.Contains("ok    source open: ", output);
    }

    [Theory]
    [InlineData(200)]
    [InlineData(403)]
    [InlineData(404)]
    public async Task A_web_servers_answer_for_the_prefix_proves_no_file(int status)
    {
        await using var web = new ScriptedServer(exchange => exchange.ReplyAsync(status));
        ConfigureRoute(Transfer, $"Sources: {{ s: {{ Prefix: '{web.Url}/files/' }} }}");

        Assert.Matches($"(?m)^maybe source s: .*HTTP {status}.*Not proved: ", await RunAsync("check"));
    }

    [Theory]
    [InlineData("https://")]
    [InlineData("s3://")]
    public async Task A_bare_prefix_has_nothing_to_try(string prefix)
    {
        ConfigureRoute(Transfer, $"Sources: {{ s: {{ Prefix: '{prefix}' }} }}");

        Assert.Contains("maybe source s: ", await RunAsync("check"));
    }

    [Fact]
    public async Task Counting_an_SQS_queue_proves_neither_receiving_nor_sending()
    {
        var queue = await sqs.CreateQueueAsync();
        var deadLetters = await sqs.CreateQueueAsync();
        await queue.SendAsync("{}");
        UseSqs(sqs.Url);
        ConfigureRoute($"Queue: '{queue}', DeadLetterQueue: '{deadLetters}', {Transfer}", "Sources: { s: { Prefix: 's3://' } }");

        var output = await RunAsync("check");

        Assert.Matches("(?m)^maybe r queue: .*has 1 waiting.*Not proved: .*sqs:ReceiveMessage", output);
        Assert.Matches("(?m)^maybe r dead letters: .*Not proved: .*sqs:SendMessage", output);
        Assert.Equal((1, 0), await queue.CountAsync());
    }

    [Theory]
    [InlineData(403, "AccessDenied", 1, "FAIL  r queue: .*sqs:DeleteMessage")]
    [InlineData(400, "ReceiptHandleIsInvalid", 0, "maybe r queue: ")]
    public async Task A_queue_fails_if_it_denies_deleting(int httpStatus, string code, int status, string line)
    {
        var refusal = Reply.Sqs($$"""{"__type":"com.amazonaws.sqs#{{code}}","message":"No."}""", httpStatus);
        await using var server = new ScriptedServer(
            exchange => exchange.ReplyAsync(exchange.Request.Operation == "DeleteMessageBatch" ? refusal : Reply.Sqs("{}")));
        UseSqs(server.Url);
        ConfigureRoute($"Queue: '{server.Url}/1/q', {Transfer}", "Sources: { s: { Prefix: 's3://' } }");

        Assert.Matches(line, await RunAsync("check", status));
    }

    [Fact]
    public async Task Local_folders_are_proved_but_a_folder_in_a_message_is_not()
    {
        Folder.Write("in/a.txt", "a");
        ConfigureRoute(Transfer, $"Sources: {{ s: {{ Prefix: 'file://{Folder["in"]}' }} }}");

        var output = await RunAsync("check --message -", input: Bodies.Url($"file://{Folder["in"]}/missing/"));

        Assert.Matches("(?m)^maybe message 1: each file below .*Not proved: ", output);
        Assert.Matches("(?m)^ok    r queue: .*takes files", output);
        Assert.Matches("(?m)^ok    source s: .*can be listed", output);
        Assert.Empty(Directory.GetFiles(Folder["queue"]));
    }

    [Theory]
    [InlineData(403, """{"error":{"type":"security_exception","reason":"no permissions"}}""", 1, "FAIL  r destination: .*no permissions")]
    [InlineData(200, """{"errors":true,"items":[{"create":{"status":403,"error":"no permissions"}}]}""", 1, "FAIL .*no permissions")]
    [InlineData(200, """{"errors":true,"items":[{"create":{"status":404}}]}""", 0, "maybe r destination: .*Not proved: ")]
    [InlineData(400, """{"error":"unknown parameter [require_alias]"}""", 0, "maybe r destination: .*Not proved: ")]
    public async Task A_cluster_is_asked_in_a_way_that_reaches_its_rights(int httpStatus, string reply, int status, string line)
    {
        await using var cluster = new ScriptedServer(async exchange =>
        {
            var hasRow = Encoding.UTF8.GetString(await exchange.ReadBodyAsync()).Contains("\"logs\"", StringComparison.Ordinal);
            await exchange.ReplyAsync(hasRow ? new Reply(httpStatus, reply, JsonType) : new Reply(400, "{}", JsonType));
        });
        ConfigureRoute($"Action: index, Destination: '{cluster.Url}', Index: logs", "Sources: { s: { Prefix: 's3://' } }");

        Assert.Matches(line, await RunAsync("check", status));
    }
}
