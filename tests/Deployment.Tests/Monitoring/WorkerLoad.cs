namespace Deployment.Tests.Monitoring;

/// <summary>A running worker, and the work that gives every panel something to show. A new feature adds its own here.</summary>
internal sealed class WorkerLoad : IAsyncDisposable
{
    private readonly TempFolder _folder = new();
    private readonly ScriptedServer _files = new(exchange => exchange.Request.Path == "/down" ? exchange.ReplyAsync(503) : exchange.ReplyWithPayloadAsync());
    private readonly TestQueue _events;
    private readonly TestQueue _photos;
    private readonly ChildProcess _worker;

    private WorkerLoad(TestQueue events, TestQueue photos, TestQueue deadLetters, TestBucket bucket, Dictionary<string, string> variables)
    {
        (_events, _photos) = (events, photos);
        var config = _folder.Write("transfer-worker.yaml", $$"""
            Routes:
              events: { Queue: '{{events}}', Action: archive, Destination: 's3://{{bucket}}/events', Key: '{id}.json' }
              photos: { Queue: '{{photos}}', Action: transfer, Destination: 's3://{{bucket}}/photos', Key: '{$name}', DeadLetterQueue: '{{deadLetters}}', MaxAttempts: 2, RetryDelay: 1s }
            Sources:
              cdn: { Prefix: '{{_files.Url}}' }
            """);
        _worker = Executable.Start(variables, "run", "--config", config, "--urls", "http://127.0.0.1:0");
    }

    public static string[] Routes => ["events", "photos"];

    public OperationsPort Port => _worker.Port();

    public static async Task<WorkerLoad> StartAsync(MinioServer minio, SqsServer sqs) => new(
        await sqs.CreateQueueAsync(),
        await sqs.CreateQueueAsync(),
        await sqs.CreateQueueAsync(),
        await minio.CreateBucketAsync(),
        new() { ["AWS_ENDPOINT_URL_S3"] = minio.Url, ["AWS_ENDPOINT_URL_SQS"] = sqs.Url });

    /// <summary>Some of everything, with a retry and dead letters.</summary>
    public async Task RunRoundAsync()
    {
        await _events.SendAsync(Enumerable.Range(0, 100).Select(id => $$"""{"id":{{id}}}"""));
        await TransferAsync([.. Enumerable.Repeat(Photo(50_000), 30), Photo(10 << 20), MissingPhoto(), Bodies.Url($"{_files.Url}/down"), "not JSON"]);
        await Eventually.True(_events.IsEmptyAsync);
    }

    public string Photo(int length) => Bodies.Url($"{_files.Url}/1/{length}/photo.jpg");

    public string MissingPhoto() => Bodies.Url($"{_files.Url}/missing");

    public async Task TransferAsync(params IEnumerable<string> bodies)
    {
        await _photos.SendAsync(bodies);
        await Eventually.True(_photos.IsEmptyAsync);
    }

    public async ValueTask DisposeAsync()
    {
        await _worker.DisposeAsync();
        await _files.DisposeAsync();
        _folder.Dispose();
    }
}
