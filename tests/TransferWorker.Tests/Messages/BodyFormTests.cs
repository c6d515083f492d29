using System.IO.Compression;
using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Tests.Messages;

/// <summary>Bodies that are encoded, are no JSON, or keep what a key needs in their envelope.</summary>
public sealed class BodyFormTests : Rig
{
    private const string Body = """{"id":"k","note":"ÿÿÿ???>>>"}""";
    private const string Archive = "Action: archive, Destination: ./store, Key: '{id}'";

    [Theory]
    [InlineData("plain")]
    [InlineData("wrapped lines")]
    [InlineData("url-safe")]
    [InlineData("quoted")]
    [InlineData("inside SNS")]
    [InlineData("around SNS")]
    public async Task Base64_and_gzip_are_undone_before_templates_read_the_body(string form)
    {
        ConfigureRoute($"{Archive}, Decode: [base64, GZIP]");
        var bytes = Gzip(form == "around SNS" ? Bodies.Sns(Body) : Body);
        var text = Convert.ToBase64String(bytes);

        await ProcessAsync(form switch
        {
            "wrapped lines" => "\uFEFF" + string.Concat(text.Chunk(16).Select(line => new string(line) + "\r\n")),
            "url-safe" => System.Buffers.Text.Base64Url.EncodeToString(bytes),
            "quoted" => $"\"{text}\"",
            "inside SNS" => Bodies.Sns(text),
            _ => text,
        });

        Assert.Equal(Body, File.ReadAllText(Folder["store/k"]));
    }

    [Theory]
    [InlineData("not base64", "bad_message", "base64")]
    [InlineData("not gzip", "bad_message", "gzip")]
    [InlineData("cut", "bad_message", "gzip")]
    [InlineData("trailing", "bad_message", "gzip")]
    [InlineData("bomb", "too_large", "4 MiB")]
    public async Task A_body_that_cannot_be_decoded_whole_is_refused(string fault, string reason, string detail)
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: k, Decode: [base64, gzip]");
        var body = fault switch
        {
            "not base64" => Body,
            "not gzip" => Convert.ToBase64String("plain"u8),
            "cut" => Convert.ToBase64String(Gzip(Body)[..^6]),
            "trailing" => Convert.ToBase64String([.. Gzip(Body), .. "more text"u8]),
            _ => Convert.ToBase64String(Gzip(new string('x', (4 << 20) + 1))),
        };

        Assert.Contains(detail, (await FailsAsync($"Permanent message/{reason}", body)).Detail);
    }

    [Fact]
    public async Task A_body_at_the_limit_is_decoded_and_S3s_test_event_is_not()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: k, Decode: [base64, gzip]");

        Assert.Equal(Completion.Stored(4 << 20), await ProcessAsync(Convert.ToBase64String(Gzip(new string('x', 4 << 20)))));
        Assert.Equal(Completion.Ignored, await ProcessAsync("""{"Event":"s3:TestEvent"}"""));
    }

    [Fact]
    public async Task An_unknown_decoding_is_refused_at_start()
    {
        ConfigureRoute($"{Archive}, Decode: [base46]");

        Assert.Contains("Did you mean base64?", await RunAsync("check", status: 2));
    }

    [Fact]
    public async Task A_bare_URL_is_a_source()
    {
        await using var files = ScriptedServer.Payloads();
        ConfigureRoute("Action: transfer, Source: '{$body}', Destination: ./store, Key: '{$name}'", $"Sources: {{ s: {{ Prefix: '{files.Url}' }} }}");

        await ProcessAsync($"{files.Url}/1/5/a\r\n");
        await ProcessAsync(Bodies.Sns($"{files.Url}/1/5/b"));

        Assert.Equal(["a", "b"], StoredFiles);
    }

    [Fact]
    public async Task Templates_read_the_innermost_envelope_and_never_an_earlier_messages()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: '{$envelope.Subject|default:none}-{$envelope.region|default:none}-{$attr.n}'");

        await ProcessAsync(Sns("outer", Sns("inner", "text")), MessageAttribute.Text("n", "1"));
        await ProcessAsync("text", MessageAttribute.Text("n", "2"));
        await ProcessAsync("""{"source":"shop","detail-type":"Sold","region":"eu","detail":{}}""", MessageAttribute.Text("n", "3"));

        Assert.Equal(["inner-none-1", "none-eu-3", "none-none-2"], StoredFiles);
    }

    [Fact]
    public async Task The_envelope_outlasts_decoding()
    {
        ConfigureRoute("Action: archive, Destination: ./store, Key: '{$envelope.Subject}/{id}', Decode: [base64, gzip]");

        await ProcessAsync(Sns("orders", Convert.ToBase64String(Gzip(Body))));

        Assert.Equal(["orders/k"], StoredFiles);
    }

    [Fact]
    public async Task A_bad_key_is_shown_with_advice_that_is_safe_to_follow()
    {
        ConfigureRoute(Archive);

        var failure = await FailsAsync("Permanent message/bad_message", """{"id":"a//b"}""");
        var reserved = await FailsAsync("Permanent store/rejected", """{"id":".transfer-worker/x"}""");

        Assert.Contains("a//b", failure.Detail);
        Assert.DoesNotContain("|token", failure.Detail + reserved.Detail);
    }

    private static string Sns(string subject, string message) => Json(new { Type = "Notification", TopicArn = "arn", Subject = subject, Message = message });

    private static byte[] Gzip(string text)
    {
        using var compressed = new MemoryStream();
        using (var gzip = new GZipStream(compressed, CompressionLevel.Fastest))
        {
            gzip.Write(Encoding.UTF8.GetBytes(text));
        }

        return compressed.ToArray();
    }
}
