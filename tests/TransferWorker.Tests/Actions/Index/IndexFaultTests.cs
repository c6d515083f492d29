using System.Collections.Concurrent;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json.Nodes;
using TransferWorker.Model;

namespace TransferWorker.Tests.Actions.Index;

/// <summary>The index action against a scripted cluster.</summary>
public sealed class IndexFaultTests : Rig
{
    private readonly ConcurrentQueue<string[]> _requests = new();

    public static TheoryData<string, string, string> BadFiles => new()
    {
        { "cut gzip", "Transient source/truncated", "cut short" },
        { "cut text", "Permanent source/truncated", "middle of line 102" },
        { "gzip then text", "Permanent source/unsupported", "after its compressed part" },
        { "text then gzip", "Permanent source/unsupported", "line 103" },
        { "bomb", "Permanent source/too_large", "MaxLogSize" },
        { "empty", "Permanent source/unsupported", "empty" },
        { "parquet", "Permanent source/unsupported", "Parquet" },
        { "other JSON", "Permanent source/unsupported", "not CloudFront's" },
        { "mostly malformed", "Permanent source/unsupported", "line 4" },
        { "other columns", "Permanent source/missing_column", "cs_uri_stem" },
        { "logstash/cloudfront.log", "Permanent source/unsupported", "RTMP" },
        { "logstash/multiple_compressed_streams.gz", "Permanent source/unsupported", "not a CloudFront log" },
        { "opensearch-catalog/sample.json", "Permanent source/unsupported", "not a CloudFront log" },
        { "claygregory/expected.json", "Permanent source/unsupported", "not a CloudFront log" },
    };

    [Theory]
    [MemberData(nameof(BadFiles))]
    public async Task A_bad_file_fails_with_its_name_and_cause(string kind, string failure, string cause)
    {
        var (text, gzip) = (Encoding.UTF8.GetBytes(CloudFrontLogs.Log(0, 100)), CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 100)));
        await using var cluster = Cluster(_ => 201);

        var detail = (await FailsAsync(failure, Announce(cluster, "MaxLogSize: 1MB", kind switch
        {
            "cut gzip" => gzip[..^20],
            "cut text" => text[..^30],
            "gzip then text" => [.. gzip, .. text[..500]],
            "text then gzip" => [.. text, .. gzip],
            "bomb" => CloudFrontLogs.Gzip(CloudFrontLogs.Header + new string('\n', 2_000_000)),
            "empty" => [],
            "parquet" => "PAR1..."u8.ToArray(),
            "other JSON" => "{\"a\":1}"u8.ToArray(),
            "mostly malformed" => Encoding.UTF8.GetBytes(CloudFrontLogs.Log(0, 1) + "a\tb\nc\td\n"),
            "other columns" => "#Fields: date time\n"u8.ToArray(),
            _ => await File.ReadAllBytesAsync(Path.Join(TestEnvironment.PublicData("cloudfront"), kind)),
        }))).Detail;

        Assert.All([cause, Folder["log"]], part => Assert.Contains(part, detail));
    }

    [Theory]
    [InlineData("members")]
    [InlineData("twice")]
    [InlineData("utf-16")]
    public async Task A_log_is_read_however_it_is_packed(string form)
    {
        await using var cluster = Cluster(_ => 201);

        await ProcessAsync(Announce(cluster, "", form switch
        {
            "members" => [.. CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 2)), .. CloudFrontLogs.Gzip(CloudFrontLogs.Log(2, 1))],
            "twice" => CloudFrontLogs.Gzip(CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 3))),
            _ => Encoding.Unicode.GetBytes('\uFEFF' + CloudFrontLogs.Log(0, 3)),
        }));

        Assert.Equal(["/page/0", "/page/1", "/page/2"], Assert.Single(_requests));
    }

    [Fact]
    public async Task Only_rows_that_may_pass_are_sent_again_and_rejections_are_named()
    {
        await using var cluster = Cluster(page => (page, _requests.Count) switch { ("/page/1", 1) => 429, ("/page/3", < 3) => 503, ("/page/2", _) => 400, ("/page/4", _) => 409, _ => 201 });

        var failure = await FailsAsync("Permanent store/rejected", Announce(cluster, "", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 5))));

        Assert.Equal(["0 1 2 3 4", "1 3", "3"], _requests.Select(pages => string.Join(' ', pages).Replace("/page/", "")));
        Assert.Matches("1 of the 5 rows .* line 5, id [-\\w]{22}: scripted_exception: No\\.$", failure.Detail);
    }

    [Fact]
    public async Task The_next_batch_is_parsed_and_sent_while_one_is_on_its_way()
    {
        var sizes = new ConcurrentQueue<int>();
        await using var cluster = new ScriptedServer(async exchange =>
        {
            sizes.Enqueue((await exchange.ReadBodyAsync()).Length);
            await Eventually.True(() => sizes.Count >= 2);
            await exchange.ReplyAsync(200, """{"errors":false}""");
        });

        await ProcessAsync(Announce(cluster, "BulkSize: 64KiB", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 5000))));

        Assert.InRange(sizes.Max(), 60_000, 65_536);
    }

    [Theory]
    [InlineData(401, "", "forbidden", 1)]
    [InlineData(404, "", "rejected", 1)]
    [InlineData(429, "", "throttled", 5)]
    [InlineData(200, "<html>", "unavailable", 5)]
    [InlineData(200, """{"errors":true,"items":[{"create":{"status":201}}]}""", "unavailable", 5)]
    [InlineData(200, """{"errors":true,"items":[{"create":{"status":403}},{"create":{"status":403}}]}""", "forbidden", 1)]
    [InlineData(200, """{"errors":true,"items":[{"create":{"status":201}},{"create":{"status":404,"error":{"type":"index_not_found_exception"}}}]}""", "rejected", 1)]
    public async Task A_cluster_that_is_down_or_refuses_us_is_no_messages_fault(int status, string reply, string reason, int requests)
    {
        await using var cluster = new ScriptedServer(exchange => exchange.ReplyAsync(status, reply));

        await FailsAsync($"Outage store/{reason}", Announce(cluster, "", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 2))));

        Assert.Equal(requests, cluster.Requests.Count);
    }

    [Theory]
    [InlineData("User: me, Password: 'pä:ss'", "Basic bWU6cMOkOnNz")]
    [InlineData("ApiKey: a2V5", "ApiKey a2V5")]
    public async Task Credentials_go_in_the_header(string settings, string header)
    {
        await using var cluster = Cluster(_ => 201);

        Assert.Equal(Outcome.Stored, (await ProcessAsync(Announce(cluster, settings, CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 1))))).Outcome);

        Assert.Equal(header, cluster.Requests.Single()["Authorization"]);
    }

    [Fact]
    public async Task A_request_to_AWS_is_signed_over_what_is_sent()
    {
        var body = Array.Empty<byte>();
        await using var cluster = new ScriptedServer(async exchange =>
        {
            body = await exchange.ReadBodyAsync();
            await exchange.ReplyAsync(200, """{"errors":false}""");
        });

        await ProcessAsync(Announce(cluster, "AwsService: es, Region: eu-west-1", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 1000))));

        var request = cluster.Requests.Single();
        string[] names = ["host", "x-amz-content-sha256", "x-amz-date"], scope = [request["x-amz-date"]![..8], "eu-west-1", "es", "aws4_request"];
        var canonical = $"POST\n/_bulk\n{request.Target.Split('?')[1]}\n{string.Concat(names.Select(name => $"{name}:{request[name]}\n"))}\n{string.Join(';', names)}\n{Hex(body)}";
        var signed = $"AWS4-HMAC-SHA256\n{request["x-amz-date"]}\n{string.Join('/', scope)}\n{Hex(Encoding.UTF8.GetBytes(canonical))}";
        var signature = scope.Append(signed).Aggregate(Encoding.UTF8.GetBytes("AWS4" + TestEnvironment.SecretKey), (key, step) => HMACSHA256.HashData(key, Encoding.UTF8.GetBytes(step)));
        Assert.EndsWith($"Signature={Convert.ToHexStringLower(signature)}", request["Authorization"]);

        static string Hex(byte[] bytes) => Convert.ToHexStringLower(SHA256.HashData(bytes));
    }

    [Fact]
    public async Task Each_log_of_a_list_is_indexed_though_one_is_missing()
    {
        await using var cluster = Cluster(_ => 201);
        Announce(cluster, "ForEach: logs", CloudFrontLogs.Gzip(CloudFrontLogs.Log(0, 3)));
        Folder.Write("other", CloudFrontLogs.Log(3, 4));
        string[] names = ["log", "missing", "other"];

        var failure = await FailsAsync("Permanent source/not_found", Json(new { logs = names.Select(name => $"file://{Folder[name]}") }));

        Assert.Contains("1 of 3 items failed, such as item 1", failure.Detail);
        Assert.Equal([3, 4], _requests.Select(pages => pages.Length).Order());
    }

    [Fact]
    public async Task Wrong_settings_are_all_listed()
    {
        ConfigureRoute("Action: index, Destination: 's3://b', Index: 'Logs-{date:YYYY}', User: me, Key: k");

        var output = await RunAsync("check", status: 2);

        Assert.All(["r.Destination", "r.Index", "r.User", "r.Key"], problem => Assert.Contains(problem, output));
    }

    private string Announce(ScriptedServer cluster, string settings, byte[] log)
    {
        ConfigureRoute($"Action: index, Destination: '{cluster.Url}', Index: logs, Columns: [cs-uri-stem], {settings}", $"Sources: {{ s: {{ Prefix: 'file://{Folder.Root}' }} }}");
        return Bodies.Url($"file://{Folder.Write("log", log)}");
    }

    /// <summary>Gives each row a status by its page, with the flag last as older clusters have it.</summary>
    private ScriptedServer Cluster(Func<string, int> statusOf) => new(async exchange =>
    {
        var lines = Encoding.UTF8.GetString(await exchange.ReadBodyAsync()).Split('\n')[..^1];
        var pages = lines.Chunk(2).Select(pair => $"{JsonNode.Parse(pair[1])!["cs_uri_stem"]}").ToArray();
        _requests.Enqueue(pages);
        var items = pages.Select(statusOf).Select(status => new
        {
            create = new { error = status < 300 ? null : new { type = "scripted_exception", reason = "No. Preview of field's value: 'secret'" }, status },
        }).ToList();
        await exchange.ReplyAsync(200, Json(new { items, errors = items.Exists(item => item.create.error is not null) }));
    });
}
