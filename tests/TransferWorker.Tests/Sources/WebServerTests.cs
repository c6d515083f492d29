using System.IO.Compression;
using System.Text;
using TransferWorker.Model;
using TransferWorker.Sources.Http;

namespace TransferWorker.Tests.Sources;

/// <summary>What real web servers send in place of a file, or around it.</summary>
public sealed class WebServerTests : Rig
{
    private const string Page = "\uFEFF\r\n<!DOCTYPE html><html><body>Log in</body></html>";

    private static readonly byte[] Jpeg = [0xFF, 0xD8, 0xFF, 0xE0, .. new byte[3000]];

    [Theory]
    [InlineData("a.jpg", "text/html", Page)]
    [InlineData("a.PDF", "application/pdf", Page)]
    [InlineData("a.zip", "", "<!-- hello -->\n<HTML lang=en>")]
    [InlineData("a.tar.gz", "", "<head><title>Gone</title>")]
    [InlineData("a.mp4", "text/html; charset=utf-8", "Access denied")]
    [InlineData("moved.jpg", "text/html", Page)]
    public async Task A_page_is_not_stored_under_the_name_of_an_image_PDF_archive_or_video(string name, string type, string body)
    {
        await using var server = Serve("Key: '{$name}'", exchange =>
            exchange.Request.Has("moved") ? exchange.ReplyAsync(302, "", "Location: /login") : exchange.ReplyAsync(200, body, $"Content-Type: {type}"));

        await FailsAsync("Permanent source/unexpected_type", Bodies.Url($"{server.Url}/{name}"));

        Assert.Empty(StoredFiles);
    }

    [Fact]
    public async Task The_keys_name_counts_and_a_compressed_page_is_judged_by_its_type()
    {
        await using var server = Serve("Key: photo.jpg", exchange =>
            exchange.ReplyAsync(new Reply(200, Gzip(Encoding.UTF8.GetBytes(Page)), "Content-Type: text/html", "Content-Encoding: gzip")));

        await FailsAsync("Permanent source/unexpected_type", Bodies.Url($"{server.Url}/get.php?id=1"));
    }

    [Theory]
    [InlineData("Key: '{$name}'", "a.html", Page)]
    [InlineData("Key: '{$name}.html'", "File:a.jpg", Page)]
    [InlineData("Key: '{$name}'", "a.svg", "<?xml version='1.0'?><!-- logo --><svg><title>Logo</title></svg>")]
    [InlineData("Key: '{$name}'", "a.jpg", null)]
    public async Task What_its_name_promises_is_stored_whole_whatever_type_the_server_gives(string route, string name, string? text)
    {
        var bytes = text is null ? Jpeg : Encoding.UTF8.GetBytes(text);
        await using var server = Serve(route, exchange => exchange.ReplyAsync(new Reply(200, bytes, "Content-Type: text/html")));

        await ProcessAsync(Bodies.Url($"{server.Url}/{name}"));

        Assert.Equal(bytes, File.ReadAllBytes(Folder[$"store/{Assert.Single(StoredFiles)}"]));
    }

    [Theory]
    [InlineData("['image/*', application/pdf]", "f", "text/plain", null, true)]
    [InlineData("['image/*', application/pdf]", "f", "", "%PDF-1.7", true)]
    [InlineData("['image/*', application/pdf]", "a.jpg", "image/jpeg", "{\"error\":\"no\"}", false)]
    [InlineData("['image/*', application/pdf]", "a.pdf", "application/pdf", "", false)]
    [InlineData("image/png", "a.png", "image/png", null, false)]
    [InlineData("TEXT/CSV", "f", "text/csv; charset=utf-8", "a,b", true)]
    [InlineData("text/csv", "a.csv", "application/octet-stream", "a,b", true)]
    [InlineData("text/csv", "a.csv", "text/csv", Page, false)]
    [InlineData("text/csv", "a.csv", "text/csv", "PK\u0003\u0004", false)]
    [InlineData("application/epub+zip", "f", "application/epub+zip", "PK\u0003\u0004", true)]
    [InlineData("'*/*'", "a.jpg", "text/html", Page, true)]
    public async Task Accept_judges_by_the_first_bytes_where_they_tell(string accept, string name, string type, string? text, bool isAccepted)
    {
        var bytes = text is null ? Jpeg : Encoding.UTF8.GetBytes(text);
        await using var server = Serve($"Key: '{{$name}}', Accept: {accept}", exchange => exchange.ReplyAsync(new Reply(200, bytes, $"Content-Type: {type}")));
        var body = Bodies.Url($"{server.Url}/{name}");

        await (isAccepted ? (Task)ProcessAsync(body) : FailsAsync("Permanent source/unexpected_type", body));

        Assert.Equal(isAccepted ? [name] : [], StoredFiles);
    }

    [Fact]
    public async Task Accept_takes_media_types_only()
    {
        ConfigureRoute("Action: transfer, Destination: ./store, Key: k, Accept: [jpg]", "Sources: { s: { Prefix: 's3://' } }");

        Assert.Contains("such as image/jpeg", await RunAsync("check", status: 2));
    }

    [Theory]
    [InlineData("a.tar.gz", "x-gzip", 1, 1)]
    [InlineData("a.TGZ", "gzip", 1, 1)]
    [InlineData("a.tar.gz", "gzip", 2, 1)]
    [InlineData("a.tar", "gzip", 1, 0)]
    public async Task A_folder_gets_the_bytes_that_the_name_promises(string name, string coding, int sentLayers, int storedLayers)
    {
        byte[][] layers = [Payload.Bytes(1, 50_000), [], []];
        (layers[1], layers[2]) = (Gzip(layers[0]), Gzip(Gzip(layers[0])));
        await using var server = Serve("Key: '{$name}'", exchange => exchange.ReplyAsync(new Reply(200, layers[sentLayers], $"Content-Encoding: {coding}")));

        await ProcessAsync(Bodies.Url($"{server.Url}/{name}"));

        Assert.Equal(Payload.Hash(layers[storedLayers]), Payload.Hash(File.ReadAllBytes(Folder[$"store/{name}"])));
    }

    [Theory]
    [InlineData("Transfer-Encoding: identity\r\n\r\ncut sho")]
    [InlineData("Transfer-Encoding: gzip, chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n")]
    public async Task A_reply_counts_as_chunked_only_if_that_is_all_its_framing(string reply)
    {
        await using var server = Serve("Key: k", async exchange =>
        {
            await exchange.WriteAsync($"HTTP/1.1 200 OK\r\n{reply}");
            exchange.Connection.Dispose();
        });

        await FailsAsync("Permanent source/unsupported", Bodies.Url($"{server.Url}/f"));
    }

    [Fact]
    public async Task A_redirects_cookies_go_to_the_hops_they_are_for_and_live_for_one_download()
    {
        await using var server = Serve("Key: '{$name}'", source: ", Headers: { Cookie: own=1 }", script: exchange => exchange.Request.Path switch
        {
            "/start" => exchange.ReplyAsync(
                302, "", "Location: /files/a", "Set-Cookie: s=1; Path=/", "Set-Cookie: p=1; Path=/other", "Set-Cookie: d=1; Domain=example.com", "Set-Cookie: t=1; Secure"),
            _ => exchange.ReplyAsync(200, "x"),
        });

        await ProcessAsync(Bodies.Url($"{server.Url}/start"));
        await ProcessAsync(Bodies.Url($"{server.Url}/files/b"));

        Assert.Equal(["own=1", "own=1; s=1", "own=1"], server.Requests.Select(request => request["Cookie"]));
    }

    [Theory]
    [InlineData("attachment; filename=\"Price list.pdf\"", "Price list.pdf")]
    [InlineData("attachment; filename=x; filename*=UTF-8''caf%C3%A9.txt", "café.txt")]
    [InlineData("attachment; filename=\"café.txt\"", "café.txt")]
    [InlineData("attachment; filename=\"../../etc/passwd\"", "passwd")]
    [InlineData("attachment; filename=\"..\"", "final.txt")]
    [InlineData("inline", "final.txt")]
    public async Task The_served_name_is_the_dispositions_or_else_the_final_URLs(string disposition, string expected)
    {
        await using var server = Serve("Key: '{$served}'", exchange => exchange.Request.Has("download")
            ? exchange.ReplyAsync(302, "", "Location: /a/final.txt")
            : exchange.ReplyAsync(200, "x", $"Content-Disposition: {disposition}"));

        await ProcessAsync(Bodies.Url($"{server.Url}/download.php?id=1"));

        Assert.Equal([expected], StoredFiles);
    }

    [Theory]
    [InlineData("{$query.id}")]
    [InlineData("{$host}/{$url|sha256:12}")]
    public async Task Two_queries_can_give_two_objects(string key)
    {
        await using var server = Serve($"Key: '{key}'", exchange => exchange.ReplyAsync(200, "x"));

        await ProcessAsync(Bodies.Url($"{server.Url}/download.php?id=1"));
        await ProcessAsync(Bodies.Url($"{server.Url}/download.php?id=2"));

        Assert.Equal(2, StoredFiles.Count);
    }

    [Theory]
    [InlineData("a//hunter2")]
    [InlineData("taken/hunter2")]
    public async Task A_key_made_from_a_query_is_not_shown(string id)
    {
        await using var server = Serve("Key: '{$query.id}'", exchange => exchange.ReplyAsync(200, "x"));
        Folder.Write("store/taken", "a file, where the key needs a folder");

        var failure = await Assert.ThrowsAsync<TransferException>(() => ProcessAsync(Bodies.Url($"{server.Url}/f?id={id}")));

        Assert.DoesNotContain("hunter2", failure.Failure.Detail);
    }

    [Theory]
    [InlineData("id=hunter1 id=hunter2 id=hunter3", 1)]
    [InlineData("id=1 id=1", 0)]
    public async Task The_log_warns_once_when_two_sources_give_one_key(string queries, int warnings)
    {
        await using var server = Serve("Key: '{$name}'", exchange => exchange.ReplyAsync(200, "x"));
        await RunAsync("send --route r", input: string.Concat(queries.Split(' ').Select(query => Bodies.Url($"{server.Url}/download.php?{query}"))));

        var log = await RunAsync("run --until-empty");

        Assert.Equal(warnings, LogLines.Events(log.Split('\n'), "KeyShared").Count());
        Assert.DoesNotContain("hunter", log);
    }

    [Theory]
    [InlineData("50%20off.pdf", "/50%2520off.pdf")]
    [InlineData("Unit #4.pdf", "/Unit%20%234.pdf")]
    public async Task A_name_placed_in_a_URL_needs_the_url_filter_and_a_404_says_so(string file, string target)
    {
        await using var server = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request.Target == target ? 200 : 404, "%PDF-"));
        var sources = $"Sources: {{ s: {{ Prefix: '{server.Url}' }} }}";

        ConfigureRoute($"Action: transfer, Destination: ./store, Key: k, Source: '{server.Url}/{{file}}'", sources);
        Assert.Contains("|url", (await FailsAsync("Permanent source/not_found", Json(new { file }))).Detail);

        ConfigureRoute($"Action: transfer, Destination: ./store, Key: k, Source: '{server.Url}/{{file|url}}'", sources);
        Assert.Equal(Completion.Stored(5), await ProcessAsync(Json(new { file })));
    }

    [Theory]
    [InlineData("https://pics.s3.eu-west-1.amazonaws.com/a.jpg", true)]
    [InlineData("https://s3.amazonaws.com/pics/a.jpg", true)]
    [InlineData("https://pics.s3-us-west-2.amazonaws.com/a.jpg", true)]
    [InlineData("https://pics.s3.cn-north-1.amazonaws.com.cn/a.jpg", true)]
    [InlineData("https://x.execute-api.eu-west-1.amazonaws.com/a.jpg", false)]
    [InlineData("https://s3.example.com/a.jpg", false)]
    public void A_403_from_an_objects_HTTPS_address_points_to_s3(string url, bool hasHint)
    {
        using var response = new HttpResponseMessage(System.Net.HttpStatusCode.Forbidden);

        var failure = HttpFailures.ForStatus(response, SourceAddress.Parse(url), hasLogin: false, TimeProvider.System).Failure;

        Assert.Equal(hasHint, failure.Detail.Contains("s3://"));
    }

    [Theory]
    [InlineData("Prefix: 'https://', Headers: { X-Api-Key: hunter2 }", true)]
    [InlineData("Prefix: 'https://', Headers: { User-Agent: bot, Accept-Language: de }", false)]
    [InlineData("Prefix: 'http://127.0.0.1:1/', Headers: { X-Api-Key: hunter2 }", false)]
    public async Task A_header_that_any_host_would_get_is_warned_of(string source, bool isWarned)
    {
        ConfigureRoute("Action: transfer, Destination: ./store, Key: k", $"Sources: {{ s: {{ {source} }} }}");

        var log = await RunAsync("run --until-empty");

        Assert.Equal(isWarned, LogLines.Events(log.Split('\n'), "ConfigWarning").Any(line => $"{line}".Contains("X-Api-Key")));
        Assert.DoesNotContain("hunter2", log);
    }

    [Fact]
    public async Task Check_tries_the_routes_tags()
    {
        await using var s3 = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request["x-amz-tagging"] is null
            ? new Reply(200, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")
            : Reply.S3Error(403, "AccessDenied")));
        UseS3(s3.Url);
        ConfigureRoute("Action: archive, Destination: 's3://bucket', Key: k, Tags: { team: shop, id: '{id}' }");

        await RunAsync("check", status: 1);

        Assert.Contains("team=shop", s3.Requests.First()["x-amz-tagging"]);
    }

    [Fact]
    public async Task Check_tries_the_lookup_that_skip_depends_on()
    {
        await using var s3 = new ScriptedServer(exchange => exchange.ReplyAsync(exchange.Request.Method == "HEAD"
            ? new Reply(403)
            : new Reply(200, "<InitiateMultipartUploadResult><UploadId>1</UploadId></InitiateMultipartUploadResult>")));
        UseS3(s3.Url);
        ConfigureRoute("Action: archive, Destination: 's3://bucket', Key: k, IfExists: skip", "Stores: { s: { Buckets: bucket, ConditionalWrites: false } }");

        Assert.Contains("s3:ListBucket", await RunAsync("check", status: 1));
    }

    private static byte[] Gzip(byte[] bytes)
    {
        using var compressed = new MemoryStream();
        using (var gzip = new GZipStream(compressed, CompressionLevel.Optimal))
        {
            gzip.Write(bytes);
        }

        return compressed.ToArray();
    }

    private ScriptedServer Serve(string route, Func<Exchange, Task> script, string source = "")
    {
        var server = new ScriptedServer(script);
        ConfigureRoute($"Action: transfer, Destination: ./store, {route}", $"Sources: {{ s: {{ Prefix: '{server.Url}'{source} }} }}");
        return server;
    }
}
