using System.Globalization;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json.Nodes;
using System.Text.RegularExpressions;
using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Queues.Sqs;
using static TransferWorker.Tests.Queues.SqsReplies;

namespace TransferWorker.Tests.Queues;

/// <summary>The tuned client beside the SDK: the same requests, and the same result from the same replies.</summary>
public sealed class SqsClientComparisonTests
{
    private const string Failed = "failed";

    private static readonly ReceiveRequest Poll = new(7, TimeSpan.FromSeconds(1.5), TimeSpan.FromMinutes(5));

    public static TheoryData<string, int> Receives => new()
    {
        { Full, 2 },
        { "{}", 0 },
        { """{"Messages": null}""", 0 },
        { """{"Messages": [], "Other": {"Messages": [{"MessageId": "no"}]}}""", 0 },
        { Of(Message(string.Concat(Enumerable.Repeat(AwkwardText, 9000)))), 1 },
        { Of(Enumerable.Range(0, 10).Select(i => Message(new string('x', QueueMessage.MaxBytes), id: $"{i}"))), 10 },
        { Of(Message("x", $$$""" "MessageAttributes": {"b": {"DataType": "Binary", "BinaryValue": "{{{Convert.ToBase64String(Payload.Bytes(1, QueueMessage.MaxBytes - 8))}}}"}}, """)), 1 },
        { Of(Message("x", """ "Attributes": {"SentTimestamp": 1700000000123, "ApproximateReceiveCount": "many"}, """)), 1 },
        { Of(Message("x", """ "Attributes": {"SentTimestamp": "999999999999999999", "ApproximateReceiveCount": "-1"}, """)), 1 },
        { Of(Message("x").Replace(Md5("x"), Md5("x").ToUpperInvariant())), 1 },
    };

    public static TheoryData<string> BadReceives =>
    [
        Of(Message("good"), Message("x").Replace("\"x\"", "\"y\"")),
        Of(Message("x").Replace("MD5OfBody", "Other")),
        Of(Message("x").Replace("MessageId", "Other")),
        Of(Message("x").Replace("ReceiptHandle", "Other")),
        Of(Message("x").Replace("\"x\"", "\"\\ud83d\"")),
        Full[..^20],
        "",
        "<html>Sign in</html>",
    ];

    [Theory]
    [InlineData("q", "")]
    [InlineData("q.fifo", "")]
    [InlineData("q", "/prefix")]
    public async Task The_requests_are_the_same_and_signed_as_AWS_checks_them(string name, string path)
    {
        var url = $"https://sqs.us-east-1.amazonaws.com/123456789012/{name}";
        var (tuned, sdk) = (await RecordAsync(SqsClient.Tuned), await RecordAsync(SqsClient.Sdk));

        Assert.Equal(3, sdk.Count);
        Assert.All(sdk.Zip(tuned), pair => Assert.True(JsonNode.DeepEquals(pair.First, pair.Second), $"{pair.First}\n{pair.Second}"));

        async Task<List<JsonNode>> RecordAsync(SqsClient client)
        {
            List<JsonNode> requests = [];
            await using var server = new ScriptedServer(async exchange =>
            {
                var (request, body) = (exchange.Request, await exchange.ReadBodyAsync());
                var json = JsonNode.Parse(body)!;
                json["ReceiveRequestAttemptId"] = json["ReceiveRequestAttemptId"]?.ToString().Length;
                json["head"] = $"{request.Method} {request.Target} {request["X-Amz-Target"]} {request["Content-Type"]} {request["x-amzn-query-mode"]}";
                json["isSigned"] = HasValidSignature(request, body);
                requests.Add(json);
                await exchange.ReplyAsync(Reply.Sqs("{}"));
            });
            using var queue = TestQueues.OpenSqs(url, client, endpoint: new Uri(server.Url + path));
            await queue.ReceiveAsync(Poll, default);
            await queue.DeleteAsync(Batch(), default);
            await queue.ChangeVisibilityAsync(Batch(), default);
            Assert.All(requests, request => Assert.True((bool)request["isSigned"]!));
            return requests;
        }
    }

    [Theory]
    [MemberData(nameof(Receives), DisableDiscoveryEnumeration = true)]
    public async Task A_reply_gives_the_same_messages(string reply, int count)
    {
        var (messages, _) = await CompareAsync(Reply.Sqs(reply), async queue => string.Join('\n', (await queue.ReceiveAsync(Poll, default)).Select(Describe)));

        Assert.Equal(count, messages.Split('\n').Count(line => line.StartsWith("{\"Id\"", StringComparison.Ordinal)));
        Assert.DoesNotContain(Failed, messages);
    }

    [Theory]
    [MemberData(nameof(BadReceives), DisableDiscoveryEnumeration = true)]
    public async Task A_damaged_reply_fails_both(string reply) => await Task.WhenAll(Enum.GetValues<SqsClient>().Select(async client =>
    {
        var (result, _) = await CallAsync(client, Reply.Sqs(reply), async queue => $"{(await queue.ReceiveAsync(Poll, default)).Length}");

        Assert.StartsWith(Failed, result);
    }));

    [Theory]
    [InlineData("{}", "Unconfirmed Unconfirmed Unconfirmed")]
    [InlineData("""{"Successful":[{"Id":"2"},{"Id":"\u0030"},{"Id":"7"},{"Id":"x"},{}],"Failed":null}""", "Done Unconfirmed Done")]
    [InlineData("""{"Failed":[{"SenderFault":true,"Message":"\ud83d\ude00","Code":"Bad","Id":"1"},{"Id":"0","Code":"Oops"}],"Successful":[{"Id":"1"},{"Id":"2"}]}""", "UnconfirmedOops:  RefusedBad: 😀 Done")]
    [InlineData("""{"New":[{"Id":"0"}],"Successful":[{"New":{"Id":"1"},"Id":"2"}]}""", "Unconfirmed Unconfirmed Done")]
    public async Task A_batch_gets_the_same_results(string reply, string expected)
    {
        var (results, _) = await CompareAsync(Reply.Sqs(reply), async queue =>
        {
            var (deleted, changed) = (Batch(), Batch());
            await queue.DeleteAsync(deleted, default);
            await queue.ChangeVisibilityAsync(changed, default);
            Assert.Equal(deleted.Select(entry => (entry.Status, entry.Error)), changed.Select(entry => (entry.Status, entry.Error)));
            return string.Join(' ', deleted.Select(entry => $"{entry.Status}{entry.Error}"));
        });

        Assert.Equal(expected, results);
    }

    [Theory]
    [InlineData(400, "com.amazonaws.sqs#QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue;Sender", 1)]
    [InlineData(400, "com.amazonaws.sqs#QueueDoesNotExist", null, 1)]
    [InlineData(403, "com.amazon.coral.service#AccessDeniedException", "AccessDenied;Sender", 1)]
    [InlineData(403, "com.amazonaws.sqs#OverLimit", "OverLimit;Sender", 1)]
    [InlineData(400, "com.amazonaws.sqs#InvalidParameterValueException", "InvalidParameterValue;Sender", 1)]
    [InlineData(400, "com.amazonaws.sqs#KmsThrottled", "KMS.ThrottlingException;Sender", 1)]
    [InlineData(403, "com.amazonaws.sqs#RequestThrottled", "RequestThrottled;Sender", 2)]
    [InlineData(400, "ThrottlingException", null, 2)]
    [InlineData(400, "RequestTimeout", null, 2)]
    [InlineData(500, "InternalError", null, 2)]
    [InlineData(501, "NotImplemented", null, 1)]
    [InlineData(503, "ServiceUnavailable", null, 2)]
    public async Task A_refusal_has_the_same_code_and_the_same_retries(int status, string type, string? legacyCode, int attempts)
    {
        string[] headers = legacyCode is null ? [] : [$"x-amzn-query-error: {legacyCode}"];
        var reply = new Reply(status, $$"""{"__type":"{{type}}","message":"No \u00e9."}""", ["Content-Type: application/x-amz-json-1.0", .. headers]);

        var (result, requests) = await CompareAsync(reply, async queue => $"{(await queue.ReceiveAsync(Poll, default)).Length}");

        Assert.Contains($"{legacyCode?.Split(';')[0] ?? type.Split('#')[^1]}: No é.", result);
        Assert.Equal(attempts, requests);
    }

    [Theory]
    [InlineData("page")]
    [InlineData("reset")]
    [InlineData("cut")]
    [InlineData("clock")]
    public async Task Both_get_past_one_fault_with_each_message_once(string fault) => await Task.WhenAll(Enum.GetValues<SqsClient>().Select(async client =>
    {
        var (once, serverTime) = (new Times(1), DateTime.UtcNow.AddHours(fault == "clock" ? 1 : 0));
        await using var server = new ScriptedServer(exchange => fault switch
        {
            "clock" when (SignedAt(exchange.Request) - serverTime).Duration() > TimeSpan.FromMinutes(15) =>
                exchange.ReplyAsync(403, """{"__type":"InvalidSignatureException","message":"Signature expired."}""", $"Date: {serverTime:r}"),
            "page" when once.Take() => exchange.ReplyAsync(502, "<html>Bad gateway</html>"),
            "reset" when once.Take() => exchange.ResetAsync(),
            "cut" when once.Take() => exchange.BreakOffAsync(Reply.Sqs(Of(Message("a"), Message(new string('b', 40_000)))), after: 30_000),
            _ => exchange.ReplyAsync(Reply.Sqs(Of(Message("a"), Message("b")))),
        });
        using var queue = TestQueues.OpenSqs($"{server.Url}/1/q", client);

        var messages = await queue.ReceiveAsync(Poll, default);

        Assert.Equal(["a", "b"], messages.Select(message => message.ReadBody()));
        Assert.Equal(2, server.Requests.Count);
    }));

    [Fact]
    public async Task The_tuned_client_replaces_a_token_that_has_expired()
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request["x-amz-security-token"] == "old"
            ? Reply.Sqs("""{"__type":"ExpiredTokenException"}""", 403)
            : Reply.Sqs(Of(Message("a")))));
        using var queue = TestQueues.OpenSqs($"{server.Url}/1/q", SqsClient.Tuned, new RenewingCredentials());

        Assert.Single(await queue.ReceiveAsync(Poll, default));
        Assert.Equal(["old", "new"], server.Requests.Select(request => request["x-amz-security-token"]));
    }

    private static BatchEntry[] Batch() =>
        [.. ((string[])["AQEB+/=", "\"é\\", "c"]).Select((receipt, i) => new BatchEntry(new(default, Encoding.UTF8.GetBytes(receipt)) { Id = "id" }, TimeSpan.FromSeconds(i * 0.7)))];

    private static DateTime SignedAt(Request request) =>
        DateTime.ParseExact(request["x-amz-date"]!, "yyyyMMddTHHmmssZ", CultureInfo.InvariantCulture, DateTimeStyles.AdjustToUniversal);

    private static async Task<(string Result, int Requests)> CompareAsync(Reply reply, Func<IMessageQueue, Task<string>> call)
    {
        var results = await Task.WhenAll(CallAsync(SqsClient.Sdk, reply, call), CallAsync(SqsClient.Tuned, reply, call));
        Assert.Equal(results[0], results[1]);
        return results[1];
    }

    private static async Task<(string Result, int Requests)> CallAsync(SqsClient client, Reply reply, Func<IMessageQueue, Task<string>> call)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(reply));
        using var queue = TestQueues.OpenSqs($"{server.Url}/1/q", client);
        try
        {
            return (await call(queue), server.Requests.Count);
        }
        catch (QueueException failure)
        {
            return ($"{Failed} {failure.IsQueueMissing} {failure.RejectsMessage} {failure.Message.Replace(server.Url, "")}", server.Requests.Count);
        }
    }

    /// <summary>Signature Version 4 from its specification. That it accepts the SDK's requests shows it to be right.</summary>
    private static bool HasValidSignature(Request request, byte[] body)
    {
        var parts = Regex.Match(request["Authorization"]!, @"Credential=[^/]+/(\d{8}/us-east-1/sqs/aws4_request), SignedHeaders=(\S+), Signature=(\S+)").Groups;
        var (scope, names) = (parts[1].Value, parts[2].Value.Split(';'));
        var canonical = $"POST\n{request.Path}\n\n{string.Concat(names.Select(name => $"{name}:{request[name]}\n"))}\n{parts[2]}\n{Sha256(body)}";
        var text = $"AWS4-HMAC-SHA256\n{request["x-amz-date"]}\n{scope}\n{Sha256(Encoding.UTF8.GetBytes(canonical))}";
        var secret = Encoding.UTF8.GetBytes("AWS4" + Environment.GetEnvironmentVariable("AWS_SECRET_ACCESS_KEY"));
        var signature = scope.Split('/').Append(text).Aggregate(secret, (key, step) => HMACSHA256.HashData(key, Encoding.UTF8.GetBytes(step)));
        var required = request.Headers.Keys.Where(name => name.StartsWith("x-amz", StringComparison.OrdinalIgnoreCase)).Append("host");
        return Convert.ToHexStringLower(signature) == parts[3].Value && required.All(name => names.Contains(name.ToLowerInvariant()));

        static string Sha256(byte[] bytes) => Convert.ToHexStringLower(SHA256.HashData(bytes));
    }

    private sealed class RenewingCredentials : IS3CredentialsProvider
    {
        public ValueTask<S3Credentials> GetCredentialsAsync(S3Credentials? expired, CancellationToken cancellationToken) =>
            new(new S3Credentials("id", "secret", expired is null ? "old" : "new"));
    }
}
