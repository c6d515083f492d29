using System.Buffers;
using System.Globalization;
using System.IO.Pipelines;
using System.Text;
using System.Text.Json.Nodes;
using TransferWorker.Actions.Sinks.Index.Bulk;
using TransferWorker.Actions.Sinks.Index.Logs;
using TransferWorker.Model;

namespace TransferWorker.Tests.Actions.Index;

public sealed class LogFormTests
{
    private const string Expected = """{"@timestamp":"2026-01-01T00:00:01Z","sc_status":0,"cs_user_agent":"A, B"}""";
    private const string Json = """{"date":"2026-01-01","time":"00:00:01","sc-status":"000","cs(User-Agent)":"A,%20B","c-ip":"-"}""";
    private const string Text = "#Version: 1.0\n#Fields: date time sc-status cs(User-Agent)\n2026-01-01\t00:00:01\t000\tA,%20B";

    [Theory]
    [InlineData(Text + Text)]
    [InlineData(Text + "\uFEFF" + Text + "\t\t\r\n \r\n\u001A")]
    [InlineData(Json + "\n" + Text)]
    [InlineData(Json + "\r" + Json + "\r")]
    [InlineData("\uFEFF" + Json + Json + "\r\n")]
    [InlineData("#fields: DATE TIME SC-STATUS cs(user-agent)\n2026-01-01 00:00:01 000 A,%2520B\n2026-01-01 00:00:01 0 A,%20B")]
    [InlineData("date,time,sc-status,cs(User-Agent)\n2026-01-01,00:00:01,000,\"A,%20B\"\ndate,time,sc-status,cs(User-Agent)\n2026-01-01,00:00:01,0,\"A,%20B\"")]
    [InlineData("#Fields: date|time|sc-status|cs(User-Agent)\n2026-01-01|00:00:01|000|A,%20B\n\"#Fields: time date sc-status cs(User-Agent)\"\t\t\n00:00:01\t2026-01-01\t0\t\"A,%20B\"")]
    public async Task Every_form_of_two_rows_gives_the_same_documents_and_two_ids(string log)
    {
        var parsed = await ParsedLog.OfAsync(log);

        Assert.Equal($"{Expected}\n{Expected}\nmalformed: ", parsed.ToString());
        Assert.NotEqual(parsed.Ids[0], parsed.Ids[1]);
    }

    [Theory]
    [InlineData("#Version: 1.0\r#Fields: date time sc-status\r", 1)]
    [InlineData("#Fields: date time sc-status\r", 1)]
    [InlineData("date\ttime\tsc-status\r", 1)]
    [InlineData("#Fields: date time sc-status\r", 10_000)]
    public async Task Lines_that_end_in_a_carriage_return_alone_are_refused_as_such(string header, int rows)
    {
        var log = header + string.Concat(Enumerable.Repeat("2026-01-01\t00:00:01\t200\r", rows));

        var refusal = await Assert.ThrowsAsync<TransferException>(() => ParsedLog.OfAsync(log));

        Assert.Contains("with LF or CRLF", refusal.Message);
    }

    [Theory]
    [InlineData("""{"timestamp(ms)":"1767225600123","DistributionId":"E1"}""", """{"@timestamp":"2026-01-01T00:00:00.123Z","distributionid":"E1"}""")]
    [InlineData("""{"timestamp":1767225600.5,"DistributionId":null}""", """{"@timestamp":"2026-01-01T00:00:00.500Z"}""")]
    [InlineData("""{"DistributionId":"-"}""", "{}")]
    public async Task The_time_may_come_from_a_timestamp_or_be_absent(string log, string expected) =>
        Assert.Equal(expected, Assert.Single((await ParsedLog.OfAsync(log, "distributionid")).Documents).ToJsonString());

    [Fact]
    public async Task An_endless_line_is_one_malformed_row()
    {
        var parsed = await ParsedLog.OfAsync(CloudFrontLogs.Log(0, 1) + new string('x', 3_000_000) + "\n" + CloudFrontLogs.Row(1).Replace("/page", new string('\u0001', 100_000)));

        Assert.Equal((2, 4), (parsed.Documents.Count, Assert.Single(parsed.MalformedLines)));
    }

    [Fact]
    public async Task Ids_never_change_and_do_not_depend_on_the_columns_taken()
    {
        var ids = (await ParsedLog.OfAsync(CloudFrontLogs.Log(0, 1) + Text, "sc-status")).Ids;

        Assert.Equal(["99e3186c106e3e04ea6a1e4f3df6c136", "b196a62e63608370724bf1ed658176d6"], ids.Select(id => id.ToString("x32", CultureInfo.InvariantCulture)));
        Assert.Equal(ids[0], (await ParsedLog.OfAsync(CloudFrontLogs.Log(-1, 2).ReplaceLineEndings("\r\n"))).Ids[1]);
    }

    [Theory]
    [InlineData("web-1-0.txt")]
    [InlineData("web-1-0-2019-12.txt")]
    public async Task Published_logs_give_their_authors_values(string file)
    {
        var folder = TestEnvironment.PublicData("cloudfront/claygregory");
        var expected = JsonNode.Parse(await File.ReadAllTextAsync(Path.Join(folder, "expected.json")))![file]!;

        var parsed = await ParsedLog.OfAsync(await File.ReadAllTextAsync(Path.Join(folder, file)));

        Assert.Equal(((int)expected["rows"]!, 0), (parsed.Documents.Count, parsed.MalformedLines.Count));
        foreach (var (values, document) in expected["values"]!.AsArray().Zip(parsed.Documents))
        {
            Assert.All(values!.AsObject(), value => Assert.Equal($"{value.Value}", value.Key == "date" ? $"{document["@timestamp"]}"[..10] : $"{document[Column.FromName(value.Key).Field]}"));
        }
    }

    [Fact]
    public async Task The_catalogs_log_gives_the_catalogs_values()
    {
        var folder = TestEnvironment.PublicData("cloudfront/opensearch-catalog");
        var samples = JsonNode.Parse(await File.ReadAllTextAsync(Path.Join(folder, "sample.json")))!.AsArray().Select(sample => sample!["aws"]!["cloudfront"]!).ToList();

        var documents = (await ParsedLog.OfAsync(await File.ReadAllTextAsync(Path.Join(folder, "raw.log")))).Documents;

        Assert.Equal(40, documents.Count);
        Assert.NotEmpty(samples);
        Assert.All(samples, sample => Assert.Contains(documents, document =>
            ((string[])["x-edge-request-id", "cs-uri-stem", "sc-status", "cs-user-agent"]).All(name => Uri.UnescapeDataString($"{sample[name]}") == $"{document[Column.FromName(name).Field]}")));
    }

    [Fact]
    public void Rows_allocate_nothing()
    {
        var bytes = Encoding.UTF8.GetBytes(CloudFrontLogs.Log(0, 2000) + string.Concat(Enumerable.Repeat(Json + "\n", 2000)));
        using var reader = new LogReader(PipeReader.Create(new ReadOnlySequence<byte>(bytes)), new ColumnChoice([], NeedsTimestamp: true), "", (_, problem) => Assert.Fail(problem));
        Assert.True(reader.FillAsync(default).AsTask().IsCompletedSuccessfully);

        foreach (var _ in (string[])["text", "JSON"])
        {
            Assert.True(reader.TryReadRow());
            var (before, rows) = (GC.GetAllocatedBytesForCurrentThread(), 1);
            while (rows < 2000 && reader.TryReadRow())
            {
                rows++;
            }

            Assert.InRange(GC.GetAllocatedBytesForCurrentThread() - before, 0, 20_000);
            Assert.Equal(2000, rows);
        }
    }

    [Theory]
    [InlineData("""{"errors":false,"items":[this is never read""")]
    [InlineData("""{"took":99999999999,"items":[{"create":{"status":201,"_shards":{"errors":true}}}],"errors":false}""")]
    public void A_successful_reply_is_checked_without_allocating(string json)
    {
        var (reply, items, bytes) = (new BulkReply(), new BulkItem[1], new ReadOnlySequence<byte>(Encoding.UTF8.GetBytes(json)));

        Assert.Equal(0, Allocation.OfThousand(() =>
        {
            reply.Start(items);
            reply.Read(bytes, isFinal: true);
        }));
        Assert.Equal((true, 201), (reply.IsComplete, items[0].Status));
    }
}
