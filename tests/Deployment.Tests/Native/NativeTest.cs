namespace Deployment.Tests.Native;

/// <summary>A base for tests that run the Native AOT executable against MinIO over TLS and the SQS emulator.</summary>
public abstract class NativeTest(MinioTlsServer s3, SqsServer sqs) : IAsyncLifetime
{
    protected const long MiB = 1 << 20;

    private readonly List<ChildProcess> _workers = [];

    protected TempFolder Folder { get; } = new();

    protected ScriptedServer Files { get; } = ScriptedServer.Payloads();

    protected TestBucket Bucket { get; private set; } = null!;

    protected TestQueue Queue { get; private set; } = null!;

    protected TestQueue DeadLetters { get; private set; } = null!;

    protected Dictionary<string, string?> Variables { get; } = new() { ["ASPNETCORE_URLS"] = "http://127.0.0.1:0", ["AWS_ENDPOINT_URL_SQS"] = sqs.Url };

    public async ValueTask InitializeAsync()
    {
        _ = Executable.Native;
        (Bucket, Queue, DeadLetters) = (await s3.CreateBucketAsync(), await sqs.CreateQueueAsync(), await sqs.CreateQueueAsync());
    }

    public async ValueTask DisposeAsync()
    {
        foreach (var worker in _workers)
        {
            await worker.DisposeAsync();
        }

        await Files.DisposeAsync();
        Folder.Dispose();
        GC.SuppressFinalize(this);
    }

    /// <summary>A config with one route, named "r", whose settings are given in YAML's one-line form.</summary>
    protected void Configure(string route, string sources = "", string rest = "") => Variables["TRANSFER_WORKER_CONFIG"] = Folder.Write("config.yaml", $$"""
        Routes:
          r: { Queue: "{{Queue}}", DeadLetterQueue: "{{DeadLetters}}", PollWait: 1s, {{(route.Contains("Destination:") ? "" : $"Destination: 's3://{Bucket}', ")}}{{route}} }
        Sources: { web: { Prefix: "{{Files.Url}}/" }, {{sources}} }
        Stores:
          tls: { Buckets: [{{Bucket}}], Endpoint: "{{s3.Url}}", CaFile: "{{Folder.Write("ca.pem", TestCertificate.CertificatePem)}}" }
        {{rest}}
        """);

    protected ChildProcess Start(params string[] arguments)
    {
        _workers.Add(new ChildProcess(Executable.Native, arguments, Variables));
        return _workers[^1];
    }

    /// <summary>Runs a command to its end, checks its status, and returns what it printed.</summary>
    protected async Task<string> RunAsync(int status, params string[] arguments)
    {
        var command = Start(arguments);
        Assert.True(await command.WaitAsync() == status, command.Output);
        return command.Output;
    }
}
