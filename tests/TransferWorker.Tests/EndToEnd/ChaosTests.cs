using System.Collections.Concurrent;

namespace TransferWorker.Tests.EndToEnd;

/// <summary>Three workers that are killed again and again, behind proxies that disrupt S3 and SQS. scripts/chaos runs it at full size.</summary>
[Collection(typeof(Alone))]
public sealed class ChaosTests(MinioServer minio, SqsServer sqs) : Rig
{
    private static readonly int Count = int.Parse(Environment.GetEnvironmentVariable("CHAOS_MESSAGES") ?? "1500", null);

    private readonly Random _random = new(int.Parse(Environment.GetEnvironmentVariable("CHAOS_SEED") ?? "1", null));
    private readonly ConcurrentDictionary<string, int> _disruptions = new();
    private volatile string? _serviceThatIsDown;
    private volatile bool _isCalm;

    [Fact]
    public async Task Every_message_is_stored_exactly_or_dead_lettered_with_a_reason()
    {
        var (events, files, dead) = (await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync());
        var (inbox, bucket) = (await minio.CreateBucketAsync(), await minio.CreateBucketAsync());
        await using var s3Proxy = ScriptedServer.Proxy(minio.Url, exchange => Disrupt(exchange, "S3", minio.Url));
        await using var sqsProxy = ScriptedServer.Proxy(sqs.Url, exchange => Disrupt(exchange, "SQS", sqs.Url));
        await using var web = new ScriptedServer(exchange =>
            !_isCalm && Roll(30) == 0 ? Note("source broke off", exchange.BreakOffAsync(new(200, new byte[999]), 500)) : exchange.ReplyWithPayloadAsync());
        var common = $"DeadLetterQueue: '{dead}', Destination: 's3://{bucket}', VisibilityTimeout: 8s, PollWait: 1s, RetryDelay: 1s, MaxRetryDelay: 3s, MaxAttempts: 50";
        UseS3(s3Proxy.Url);
        UseSqs(sqsProxy.Url);
        Configure($$"""
            Workers: 8
            ShutdownGrace: 1s
            Routes:
              events: { Queue: '{{events}}', Action: archive, Key: '{id}', {{common}} }
              files: { Queue: '{{files}}', Action: transfer, Key: '{$name}', IfExists: skip, {{common}} }
            Sources: { web: { Prefix: '{{web.Url}}' }, inbox: { Prefix: 's3://{{inbox}}' } }
            Stores: { s: { Buckets: [{{bucket}}, {{inbox}}], Timeout: 5s } }
            """);
        var messages = await CreateMessagesAsync(web.Url, inbox);
        await events.SendAsync(messages.Where(message => message.IsEvent).Select(message => message.Body));
        await files.SendAsync(messages.Where(message => !message.IsEvent).Select(message => message.Body));

        await RunWorkersAsync(async () => (await events.CountAsync()).Visible + (await files.CountAsync()).Visible, async () => await events.IsEmptyAsync() && await files.IsEmptyAsync());

        var (good, letters) = (messages.Where(message => message.Hash is not null).ToList(), await dead.DrainAsync());
        Assert.Equal(good.Select(message => message.Key).Order(), (await bucket.KeysAsync()).Order());
        await Parallel.ForEachAsync(good, async (message, _) => Assert.Equal(message.Hash, await bucket.HashAsync(message.Key)));
        Assert.Equal(messages.Except(good).Select(message => message.Body).Order(), letters.Select(letter => letter.Body).Distinct().Order());
        Assert.All(letters, letter => Assert.Matches(@"^(message/bad_message|source/not_found) on route \w+: .", letter.MessageAttributes["transfer.error"].StringValue));
        Assert.Superset(new HashSet<string> { "SIGKILL", "SIGTERM", "S3 outage", "SQS outage", "S3 lost reply", "SQS lost reply" }, _disruptions.Keys.ToHashSet());
        Executable.Report($"{Count:N0} messages: {good.Count:N0} stored exactly, {Count - good.Count:N0} dead-lettered ({letters.Count:N0} letters), 0 lost, 0 corrupt.");
        Executable.Report(string.Join(", ", _disruptions.OrderBy(entry => entry.Key).Select(entry => $"{entry.Key}: {entry.Value}")));
    }

    private async Task RunWorkersAsync(Func<Task<int>> countWaiting, Func<Task<bool>> isDone)
    {
        ChildProcess[] workers = [Executable.Start(Variables), Executable.Start(Variables), Executable.Start(Variables)];
        try
        {
            await Task.WhenAll(workers.Select(worker => worker.Port().UrlAsync()));
            for (var round = 0; round < 6 || await countWaiting() > Count / 50; round++)
            {
                await Task.Delay(500 + Roll(1500));
                if (round % 6 is 1 or 4)
                {
                    _serviceThatIsDown = round % 6 == 1 ? "S3" : "SQS";
                    await Note($"{_serviceThatIsDown} outage", Task.Delay(1000 + Roll(2000)));
                    _serviceThatIsDown = null;
                    continue;
                }

                var victim = Roll(workers.Length);
                Assert.False(workers[victim].Exited.IsCompleted, workers[victim].Output);
                await (round % 6 == 3 ? Note("SIGTERM", Task.WhenAll(workers[victim].SignalAsync("TERM"), workers[victim].Exited)) : Note("SIGKILL", Task.CompletedTask));
                await workers[victim].DisposeAsync();
                Assert.DoesNotContain("/internal", workers[victim].Output);
                workers[victim] = Executable.Start(Variables);
            }

            _isCalm = true;
            await Eventually.True(isDone, seconds: 200);
        }
        finally
        {
            foreach (var worker in workers)
            {
                await worker.DisposeAsync();
            }
        }
    }

    private Task? Disrupt(Exchange exchange, string service, string upstream) =>
        _serviceThatIsDown == service ? exchange.ResetAsync() : _isCalm ? null : Roll(100) switch
        {
            0 => Note($"{service} reset", exchange.ResetAsync()),
            1 or 2 => Note($"{service} lost reply", exchange.LoseReplyAsync(upstream)),
            3 => Note($"{service} 503", exchange.ReplyAsync(service == "S3" ? Reply.S3Error(503, "SlowDown") : Reply.Sqs("""{"__type":"ServiceUnavailable"}""", 503))),
            4 when exchange.Request.Method == "PUT" && exchange.Request["Content-Length"] != "0" => Note("S3 corruption", CorruptAsync(exchange, upstream)),
            _ => null,
        };

    private static async Task CorruptAsync(Exchange exchange, string upstream)
    {
        (await exchange.ReadBodyAsync())[0] ^= 1;
        await exchange.ForwardAsync(upstream);
    }

    private async Task<List<Message>> CreateMessagesAsync(string web, TestBucket inbox)
    {
        List<Message> messages = [];
        for (var i = 0; i < Count; i++)
        {
            var (key, length) = ($"m{i}", i % 500 == 11 ? 9_000_000 + Roll(9_000_000) : Roll(100_000));
            var body = Json(new { id = key, data = Convert.ToHexString(Payload.Bytes(i, Roll(1000))) });
            var hash = Payload.Hash(System.Text.Encoding.UTF8.GetBytes(body));
            if (i % 20 == 16)
            {
                await inbox.PutAsync(key, Payload.Bytes(i, length));
            }

            messages.Add((i % 20) switch
            {
                < 8 => new(IsEvent: true, body, key, hash),
                < 10 => new(IsEvent: true, Bodies.Sns(body), key, hash),
                < 16 => new(IsEvent: false, Bodies.Url($"{web}/{i}/{length}/{key}{(i % 3 == 0 ? "?chunked" : "")}"), key, Payload.Hash(i, length)),
                16 => new(IsEvent: false, Bodies.S3Event(Bodies.Record(inbox, key)), key, Payload.Hash(i, length)),
                17 => new(IsEvent: false, Bodies.Url($"{web}/missing/{key}"), key, Hash: null),
                _ => new(IsEvent: true, body[..^1], key, Hash: null),
            });
        }

        return messages;
    }

    private int Roll(int sides)
    {
        lock (_random)
        {
            return _random.Next(sides);
        }
    }

    private Task Note(string disruption, Task effect)
    {
        _disruptions.AddOrUpdate(disruption, 1, (_, count) => count + 1);
        return effect;
    }

    /// <summary>One without a hash is bad, and must be dead-lettered.</summary>
    private sealed record Message(bool IsEvent, string Body, string Key, string? Hash);
}
