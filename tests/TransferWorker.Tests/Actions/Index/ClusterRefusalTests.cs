using System.Text;
using System.Text.Json.Nodes;
using TransferWorker.Actions.Sinks.Index.Bulk;
using TransferWorker.Model;

namespace TransferWorker.Tests.Actions.Index;

/// <summary>What a cluster's refusal means, and whose fault it is.</summary>
public sealed class ClusterRefusalTests : Rig
{
    private const string Throttled = "403 Request throttled due to too many requests /_bulk";
    private const string Pauses = "Outage store/rejected";
    private const string DeadLetters = "Permanent store/rejected";

    [Theory]
    [InlineData(403, Throttled)]
    [InlineData(403, $$"""{"message":"{{Throttled}}"}""")]
    [InlineData(200, $$$"""{"errors":true,"items":[{"create":{"status":403,"error":"{{{Throttled}}}"}}]}""")]
    public async Task A_throttling_403_is_tried_again(int status, string reply)
    {
        var requests = 0;
        await using var cluster = new ScriptedServer(
            exchange => ++requests == 1 ? exchange.ReplyAsync(status, reply) : exchange.ReplyAsync(200, """{"errors":false}"""));
        Use(cluster);

        Assert.Equal(Outcome.Stored, (await ProcessAsync(Log(0, 1))).Outcome);
    }

    [Theory]
    [InlineData("""{"error":{"root_cause":[],"type":"security_exception","reason":"no permissions"}}""", "security_exception: no permissions")]
    [InlineData("""{"Message":"User: anonymous may not es:ESHttpPost"}""", "403. User: anonymous may not es:ESHttpPost")]
    [InlineData("Blocked by the proxy", "Blocked by the proxy")]
    [InlineData("[1]", "[1]")]
    public async Task A_403_gives_its_reason(string reply, string reason)
    {
        await using var cluster = new ScriptedServer(exchange => exchange.ReplyAsync(403, reply));
        Use(cluster);

        Assert.Contains(reason, (await FailsAsync("Outage store/forbidden", Log(0, 1))).Detail);
    }

    [Theory]
    [InlineData(403, "User: me, Password: hunter2", "Basic bWU6aHVudGVyMg==", "bWU6")]
    [InlineData(401, "User: me, Password: hunter2", "me:hunter2", "hunter2")]
    [InlineData(400, "User: me, Password: hunter2", "Basic bWU6aHVudGVyMg==", "bWU6")]
    [InlineData(403, "ApiKey: aWQ6aHVudGVyMg==", "aWQ6aHVudGVyMg==", "aWQ6")]
    [InlineData(403, "ApiKey: aWQ6aHVudGVyMg==", "id:hunter2", "hunter2")]
    [InlineData(403, "AwsService: es, Region: eu-west-1", "{Authorization}", "Signature")]
    [InlineData(403, "AwsService: es, Region: eu-west-1", "x-amz-security-token:hunter2", "hunter2")]
    public async Task A_reason_never_quotes_credentials(int status, string settings, string quoted, string secret)
    {
        await using var cluster = new ScriptedServer(exchange => exchange.ReplyAsync(
            status, Json(new { message = $"Refused: {quoted.Replace("{Authorization}", exchange.Request["Authorization"])}" })));
        Use(cluster, settings);

        var failure = await Assert.ThrowsAsync<TransferException>(() => ProcessAsync(Log(0, 1)));

        Assert.Contains("Refused", failure.Message);
        Assert.DoesNotContain(secret, failure.Message);
    }

    [Fact]
    public async Task An_error_that_every_row_of_every_log_gets_never_dead_letters()
    {
        await using var cluster = Cluster(_ => "illegal_argument_exception");
        Use(cluster);

        for (var round = 0; round < 5; round++)
        {
            Assert.Contains("illegal_argument_exception", (await FailsAsync(Pauses, Log(0, 3))).Detail);
            await FailsAsync(Pauses, Log(10, 1));
        }
    }

    [Fact]
    public async Task Bad_logs_are_dead_lettered_once_another_has_been_indexed()
    {
        await using var cluster = Cluster(page => page < 100 ? "mapper_parsing_exception" : null);
        Use(cluster);
        await FailsAsync(Pauses, Log(0, 3));
        await FailsAsync(Pauses, Log(10, 3));

        await ProcessAsync(Log(100, 1));

        await FailsAsync(DeadLetters, Log(0, 3));
        await FailsAsync(DeadLetters, Log(10, 3));
    }

    [Fact]
    public async Task A_bad_log_on_its_own_pauses_only_twice()
    {
        await using var cluster = Cluster(_ => "mapper_parsing_exception");
        Use(cluster);

        await FailsAsync(Pauses, Log(0, 3));
        await FailsAsync(Pauses, Log(0, 3));
        await FailsAsync(DeadLetters, Log(0, 3));
    }

    [Theory]
    [InlineData(1)]
    [InlineData(3)]
    public async Task One_bad_row_or_rows_with_different_errors_pause_nothing(int rows)
    {
        await using var cluster = Cluster(page => $"exception_{page}");
        Use(cluster);

        await FailsAsync(DeadLetters, Log(0, rows));
    }

    [Theory]
    [InlineData("search-logs.eu-west-1.es.amazonaws.com", "eu-west-1")]
    [InlineData("abc.us-east-1.aoss.amazonaws.com", "us-east-1")]
    [InlineData("search-logs.cn-north-1.es.amazonaws.com.cn", "cn-north-1")]
    [InlineData("search-logs.eusc-de-east-1.es.amazonaws.eu", "eusc-de-east-1")]
    [InlineData("search.example.com", null)]
    public void A_request_is_signed_for_the_region_in_its_host(string host, string? region) =>
        Assert.Equal(region, SearchCluster.RegionInHost(host));

    /// <summary>Rejects each row for whose page there is an error's type.</summary>
    private static ScriptedServer Cluster(Func<int, string?> errorOf) => new(async exchange =>
    {
        var lines = Encoding.UTF8.GetString(await exchange.ReadBodyAsync()).Split('\n')[..^1];
        var pages = lines.Chunk(2).Select(pair => int.Parse($"{JsonNode.Parse(pair[1])!["cs_uri_stem"]}"["/page/".Length..], provider: null));
        var items = pages.Select(page => new
        {
            create = new { status = errorOf(page) is null ? 201 : 400, error = new { type = errorOf(page), reason = $"Not {page}." } },
        });
        await exchange.ReplyAsync(200, Json(new { errors = true, items }));
    });

    private void Use(ScriptedServer cluster, string settings = "") => ConfigureRoute(
        $"Action: index, Destination: '{cluster.Url}', Index: logs, {settings}", $"Sources: {{ s: {{ Prefix: 'file://{Folder.Root}' }} }}");

    private string Log(int first, int rows) => Bodies.Url($"file://{Folder.Write($"log{first}", CloudFrontLogs.Log(first, rows))}");
}
