using System.Net;
using System.Net.Sockets;
using System.Text;

namespace TransferWorker.Tests.Gateway;

/// <summary>A base for tests that drive the built executable's gateway. The route "r" has no queue.</summary>
public abstract class GatewayTest(MinioServer minio) : Rig, IAsyncLifetime
{
    protected const string ReaderToken = "the-readers-own-token";
    protected const string OtherToken = "another-writers-token";

    private readonly List<IDisposable> _connections = [];

    protected ChildProcess Worker { get; private set; } = null!;

    protected TestBucket Bucket { get; private set; } = null!;

    protected HttpClient Http { get; private set; } = null!;

    protected string Url { get; private set; } = "";

    public async ValueTask InitializeAsync()
    {
        Bucket = await minio.CreateBucketAsync();
        UseS3(minio.Url);
    }

    async ValueTask IAsyncDisposable.DisposeAsync()
    {
        _connections.ForEach(connection => connection.Dispose());
        await (Worker?.DisposeAsync() ?? ValueTask.CompletedTask);
        await DisposeAsync();
        GC.SuppressFinalize(this);
    }

    protected async Task StartAsync(string store = "s3", string route = "", string gateway = "", string rest = "", string scheme = "http")
    {
        Configure($$"""
            Gateway:
              Urls: {{scheme}}://127.0.0.1:0
              Clients:
                writer: { Token: {{GatewayClient.Token}}, Access: write, Routes: [r, q] }
                other: { Token: {{OtherToken}}, Access: write, Routes: r }
                reader: { Token: {{ReaderToken}}, Routes: r }
              {{gateway}}
            Routes:
              r: { Action: transfer, Destination: '{{(store == "s3" ? $"s3://{Bucket}/in" : "store/in")}}', Key: '{owner.name|slug|optional}/{$name}', {{route}} }
              q: { Action: transfer, Queue: queue, Destination: 's3://{{Bucket}}/queued', Key: '{$name}' }
            Sources: { local: { Prefix: 'file://{{Folder.Root}}' } }
            {{rest}}
            """);
        Worker = Executable.Start(Variables);
        Url = await Worker.GatewayUrlAsync();
        _connections.Add(Http = GatewayClient.Create(Url));
    }

    protected async Task<List<string>> KeysAsync(string store) => store == "s3" ? await Bucket.KeysAsync() : StoredFiles;

    protected Task<string> CurlAsync(params string[] arguments) =>
        ChildProcess.RunAsync("curl", ["--silent", "--show-error", "--path-as-is", "--oauth2-bearer", GatewayClient.Token, .. arguments], folder: Folder.Root);

    /// <summary>Announces an upload, and sends only its start.</summary>
    protected async Task<NetworkStream> BeginUploadAsync(string key, long length, int sent)
    {
        var client = new TcpClient();
        _connections.Add(client);
        await client.ConnectAsync(IPAddress.Loopback, new Uri(Url).Port);
        var stream = client.GetStream();
        await stream.WriteAsync(Encoding.ASCII.GetBytes($"PUT /files/r/{key} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {GatewayClient.Token}\r\nContent-Length: {length}\r\n\r\n"));
        await stream.WriteAsync(new byte[sent]);
        return stream;
    }

    protected static async Task<string?> StatusOfAsync(NetworkStream upload) => (await new StreamReader(upload).ReadLineAsync())?.Split(' ')[1];

    protected async Task<double> MetricAsync(string name, params string[] labels) => OperationsPort.Value(await Worker.Port().ScrapeAsync(), name, labels);
}
