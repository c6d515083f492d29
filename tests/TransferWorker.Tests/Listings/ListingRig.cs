using System.Text.Json.Nodes;

namespace TransferWorker.Tests.Listings;

/// <summary>A base for tests with real queues for messages, dead letters and events, a bucket, and a web server of payloads.</summary>
public abstract class ListingRig(MinioServer minio, SqsServer sqs) : Rig, IAsyncLifetime
{
    protected SqsServer Sqs => sqs;

    protected MinioServer Minio => minio;

    protected TestQueue Queue { get; private set; } = null!;

    protected TestQueue Dead { get; private set; } = null!;

    protected TestQueue Events { get; set; } = null!;

    protected TestBucket Bucket { get; private set; } = null!;

    protected ScriptedServer Web { get; } = ScriptedServer.Payloads();

    protected string Sources => $"Sources: {{ web: {{ Prefix: '{Web.Url}/' }}, local: {{ Prefix: 'file://{Folder.Root}/' }} }}";

    public async ValueTask InitializeAsync()
    {
        (Queue, Dead, Events) = (await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync());
        Bucket = await minio.CreateBucketAsync();
        UseS3(minio.Url);

        // Each queue is reached at its own loopback URL, so that a proxy can stand before just one.
        Variables.Remove("AWS_ENDPOINT_URL");
    }

    async ValueTask IAsyncDisposable.DisposeAsync()
    {
        await DisposeAsync();
        await Web.DisposeAsync();
        GC.SuppressFinalize(this);
    }

    protected static string Listing(params IEnumerable<string> urls) => Json(new { images = urls.Select(url => new { url }), listingId = "A1" });

    protected static void AssertJson(string expected, JsonNode? actual) =>
        Assert.True(JsonNode.DeepEquals(JsonNode.Parse(expected), actual), actual?.ToJsonString());

    protected string UrlOf(int length, string name) => $"{Web.Url}/1/{length}/{name}";

    protected void Use(string route, string? rest = null) => ConfigureRoute(
        $"Queue: '{Queue}', DeadLetterQueue: '{Dead}', Destination: 's3://{Bucket}', RetryDelay: 1s, PollWait: 1s, {route}", rest ?? Sources);

    protected async Task<List<JsonNode>> EventsAsync() => [.. (await Events.DrainAsync()).Select(message => JsonNode.Parse(message.Body)!)];

    protected async Task<List<string>> ReasonsAsync() =>
        [.. (await Dead.DrainAsync()).Select(letter => letter.MessageAttributes["transfer.error"].StringValue).Order(StringComparer.Ordinal)];
}
