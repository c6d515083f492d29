using System.Collections.Concurrent;
using System.Text;
using System.Text.Json;

namespace TransferWorker.Tests.Compatibility;

/// <summary>
/// A base for tests that give today's build what a release wrote, in the surroundings that scripts/write-fixtures gave
/// the release. They see only what users see: commands, files, requests and logs.
/// </summary>
public abstract class ReleaseRig : Rig, IAsyncLifetime
{
    private readonly ConcurrentQueue<string> _bulkRequests = new();

    protected ReleaseRig()
    {
        StandIn = new ScriptedServer(AnswerAsync);
        Variables["AWS_ENDPOINT_URL_S3"] = StandIn.Url;
        Restore("inputs/files", "files");
        Configure(WithAddresses(File.ReadAllText(Fixture("inputs/worker.yaml"))));
    }

    /// <summary>Stands in for S3, a web server and a cluster.</summary>
    protected ScriptedServer StandIn { get; }

    protected IEnumerable<string> BulkRequests => _bulkRequests;

    public static string Fixture(string path) => Path.Join(TestEnvironment.Root, "tests", "Fixtures", "v1", path);

    public ValueTask InitializeAsync() => ValueTask.CompletedTask;

    async ValueTask IAsyncDisposable.DisposeAsync()
    {
        await DisposeAsync();
        await StandIn.DisposeAsync();
        GC.SuppressFinalize(this);
    }

    /// <summary>The paths of the files below a folder, in order.</summary>
    protected static List<string> FilesIn(string folder) =>
    [
        .. Directory.GetFiles(folder, "*", SearchOption.AllDirectories)
            .Select(file => Path.GetRelativePath(folder, file))
            .Order(StringComparer.Ordinal),
    ];

    protected static List<string> KeysIn(string store) =>
        FilesIn(store).FindAll(key => !key.Contains(".transfer-worker/", StringComparison.Ordinal));

    protected static JsonElement Summary(string output) => LogLines.Events(output.Split('\n'), "Summary").Single();

    protected string WithAddresses(string text) => text.Replace("@DISK@", $"file://{Folder["files"]}").Replace("@WEB@", StandIn.Url);

    /// <summary>Copies a folder of fixtures. Git keeps no times, so each file gets one at which any delay is long over.</summary>
    protected void Restore(string fixture, string target)
    {
        foreach (var file in FilesIn(Fixture(fixture)))
        {
            var copy = Folder.Write($"{target}/{file}", File.ReadAllBytes(Fixture($"{fixture}/{file}")));
            File.SetLastWriteTimeUtc(copy, DateTime.UnixEpoch);
        }
    }

    protected async Task SendLogsAsync()
    {
        var messages = FilesIn(Fixture("inputs/logs")).Select(log => Bodies.Url($"s3://logs/{log}"));
        await RunAsync("send --route logs", input: string.Join('\n', messages));
    }

    private async Task AnswerAsync(Exchange exchange)
    {
        var request = exchange.Request;
        if (request.Method == "POST")
        {
            _bulkRequests.Enqueue(Encoding.UTF8.GetString(await exchange.ReadBodyAsync()));
            await exchange.ReplyAsync(200, """{"errors":false}""", "Content-Type: application/json");
        }
        else if (request.Method == "PUT")
        {
            await exchange.ReplyAsync(200, "", "ETag: \"tag\"");
        }
        else if (request.Path.StartsWith("/logs/", StringComparison.Ordinal))
        {
            await exchange.ReplyAsync(new Reply(200, File.ReadAllBytes(Fixture($"inputs{request.Path}"))));
        }
        else
        {
            await exchange.ReplyAsync(200, "file");
        }
    }
}
