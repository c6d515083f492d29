using System.Net.Http.Headers;
using System.Security.Cryptography;
using System.Text.Json;
using NetVips;

namespace TransferWorker.Tests.Gateway;

public sealed class GatewayFileTests(MinioServer minio) : GatewayTest(minio)
{
    private const string OddKey = "a b/c+d%20é\";.html";

    private static readonly byte[] Large = Payload.Bytes(1, 20_000_000);

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task Curl_puts_posts_gets_lists_and_deletes(string store)
    {
        await StartAsync(store);
        Folder.Write("large.bin", Large);
        Folder.Write("empty", "");

        var put = JsonDocument.Parse(await CurlAsync("-T", "large.bin", $"{Url}/files/r/d/")).RootElement;
        await CurlAsync("-T", "large.bin", "-H", "Transfer-Encoding: chunked", $"{Url}/files/r/chunked");
        var form = JsonDocument.Parse(await CurlAsync("-F", "a=@empty", "-F", "owner.name=Café Autos", "-F", "b=@large.bin;filename=naïve.bin", $"{Url}/files/r")).RootElement;

        Assert.Equal(("d/large.bin", "20000000", Payload.Hash(Large).ToLowerInvariant()), (put.Each("key")[0], put.Each("size")[0], put.Each("sha256")[0]));
        Assert.Equal(["empty", "café-autos/naïve.bin"], form.Each("key"));
        Assert.Equal(["in/café-autos/naïve.bin", "in/chunked", "in/d/large.bin", "in/empty"], await KeysAsync(store));
        foreach (var key in (string[])["d/large.bin", "chunked", Uri.EscapeDataString("café-autos/naïve.bin")])
        {
            await CurlAsync("-o", "back", $"{Url}/files/r/{key}");
            Assert.Equal(Payload.Hash(Large), Payload.Hash(await File.ReadAllBytesAsync(Folder["back"])));
        }

        await CurlAsync("-X", "DELETE", $"{Url}/files/r/chunked");
        var first = await Http.GetAsync("/files/r?limit=2").GivesAsync(200);
        var second = await Http.GetAsync($"/files/r?limit=2&after={first.GetProperty("next")}").GivesAsync(200);
        Assert.Equal(["café-autos/naïve.bin", "d/large.bin", "empty"], [.. first.Each("key"), .. second.Each("key")]);
        Assert.False(second.TryGetProperty("next", out _));
        Assert.Equal(["20000000"], (await Http.GetAsync("/files/r?prefix=d/l").GivesAsync(200)).Each("size"));
        await Http.GetAsync("/files/r/chunked").GivesAsync(404);
        await Http.GetAsync("/files/r/d").GivesAsync(404);
        Assert.Equal((60_000_000, 60_000_000), (await MetricAsync("transfer_gateway_bytes_total", "\"in\""), await MetricAsync("transfer_gateway_bytes_total", "\"out\"")));
    }

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task Downloads_have_ranges_and_conditions_and_never_run_in_a_browser(string store)
    {
        await StartAsync(store);
        var path = $"/files/r/{Uri.EscapeDataString(OddKey)}";
        await Http.PutAsync(path, new ByteArrayContent("0123456789"u8.ToArray())).GivesAsync(201);

        using var head = await Http.SendAsync(new(HttpMethod.Head, path));
        var (etag, modified) = (head.Headers.ETag!.Tag, head.Content.Headers.LastModified!.Value.ToString("r"));

        Assert.Equal([$"in/{OddKey}"], await KeysAsync(store));
        Assert.Equal((10, "text/html"), (head.Content.Headers.ContentLength, head.Content.Headers.ContentType?.MediaType));
        Assert.Equal(("attachment", OddKey[4..]), (head.Content.Headers.ContentDisposition?.DispositionType, head.Content.Headers.ContentDisposition?.FileNameStar));
        Assert.Equal(("nosniff", "sandbox; default-src 'none'"), (head.Headers.GetValues("X-Content-Type-Options").Single(), head.Headers.GetValues("Content-Security-Policy").Single()));
        Assert.Equal("206 bytes 2-4/10 234", await GetAsync("Range: bytes=2-4"));
        Assert.Equal("206 bytes 7-9/10 789", await GetAsync("Range: bytes=-3"));
        Assert.Equal("206 bytes 0-9/10 0123456789", await GetAsync("Range: bytes=0-"));
        Assert.Equal("206 bytes 8-9/10 89", await GetAsync("Range: bytes=8-99", $"If-Range: {etag}"));
        Assert.Equal("200  0123456789", await GetAsync("Range: bytes=8-", "If-Range: \"old\""));
        Assert.Equal("200  0123456789", await GetAsync("Range: bytes=0-1,4-5"));
        Assert.Equal("304  ", await GetAsync($"If-None-Match: {etag}"));
        Assert.Equal("304  ", await GetAsync($"If-Modified-Since: {modified}"));
        Assert.StartsWith("412  {", await GetAsync("If-Match: \"old\""));
        Assert.StartsWith("416  {", await GetAsync("Range: bytes=10-"));
        await Http.SendAsync(new(HttpMethod.Head, path) { Headers = { { "If-None-Match", etag } } }).GivesAsync(304);

        async Task<string> GetAsync(params string[] headers)
        {
            using var request = new HttpRequestMessage(HttpMethod.Get, path);
            Array.ForEach(headers, header => request.Headers.TryAddWithoutValidation(header.Split(": ")[0], header.Split(": ")[1]));
            using var reply = await Http.SendAsync(request);
            return $"{(int)reply.StatusCode} {reply.Content.Headers.ContentRange} {await reply.Content.ReadAsStringAsync()}";
        }
    }

    [Theory]
    [InlineData("s3")]
    [InlineData("folder")]
    public async Task A_wrong_checksum_or_size_or_form_stores_nothing(string store)
    {
        await StartAsync(store, "MaxSize: 20MB");
        var right = $"sha-256=:{Convert.ToBase64String(SHA256.HashData(Large))}:";

        await Http.PutAsync("/files/r/k", With(Large[1..], "Content-Digest", right)).GivesAsync(400);
        await Http.PutAsync("/files/r/k", With([], "Content-MD5", Convert.ToBase64String(new byte[16]))).GivesAsync(400);
        await Http.PutAsync("/files/r/k", With([1], "Content-Digest", "crc32=:AAAAAA==:")).GivesAsync(400);
        await Http.PutAsync("/files/r/k", With([1], "Content-Encoding", "gzip")).GivesAsync(415);
        await Http.PostAsync("/files/r", new MultipartFormDataContent { { With([1], "Content-Digest", right), "f", "k" } }).GivesAsync(400);
        await Http.PostAsync("/files/r", new MultipartFormDataContent { { new StringContent("x"), "field" } }).GivesAsync(400);
        await Http.PostAsync("/files/r", new MultipartFormDataContent { { new StringContent(new string('x', 70_000)), "field" } }).GivesAsync(413);
        await Http.PostAsync("/files/r", With("--b\r\nContent-Disposition: form-data; name=f; filename=k\r\n\r\ncut sho"u8.ToArray(), "Content-Type", "multipart/form-data; boundary=b")).GivesAsync(400);
        await Http.SendAsync(new(HttpMethod.Put, "/files/r/k") { Headers = { { "If-None-Match", "*" } } }).GivesAsync(400);
        await Http.PutAsync("/files/r/k", With([1], "Digest", right.Replace(":", ""))).GivesAsync(400);
        await Http.PutAsync("/files/r/k", new MultipartFormDataContent { { new StringContent("x"), "f", "k" } }).GivesAsync(415);
        Assert.Contains("a filename", await CurlAsync("-F", "f=@config.yaml;filename=", "-F", "g=@config.yaml", $"{Url}/files/r"));
        await Http.PostAsync("/files/r", new StringContent("x")).GivesAsync(415);
        await Http.PutAsync("/files/r/k", new StreamContent(new Payload(1, 20_000_001))).GivesAsync(413);
        Assert.Equal("413", await StatusOfAsync(await BeginUploadAsync("k", 20_000_001, sent: 0)));
        Assert.Equal((0, 0), ((await KeysAsync(store)).Count, await Bucket.CountOpenUploadsAsync("in/k")));

        await Http.PutAsync("/files/r/k", With(Large, "Content-Digest", right)).GivesAsync(201);
        var twice = await Http.PostAsync("/files/r", new MultipartFormDataContent { { new StringContent("1"), "f", "x/same" }, { new StringContent("2"), "f", "y/same" } }).GivesAsync(409);
        Assert.Equal(["same"], twice.Each("key"));

        static ByteArrayContent With(byte[] bytes, string header, string value) => new(bytes) { Headers = { { header, value } } };
    }

    [Fact]
    public async Task The_routes_metadata_renditions_and_IfExists_apply()
    {
        await StartAsync(route: "IfExists: skip, Metadata: { by: '{by}' }, Renditions: { t: { Width: 10, Key: 'thumb/{$stem}.png' } }");
        var photo = Image.Black(100, 100).JpegsaveBuffer();

        var first = await Http.PutAsync("/files/r/a.jpg?by=me", new ByteArrayContent(photo)).GivesAsync(201);
        var again = await Http.PutAsync("/files/r/a.jpg?by=you", new ByteArrayContent(Large)).GivesAsync(200);

        Assert.Equal(["a.jpg", "thumb/a.png"], first.Each("key"));
        Assert.Equal([Payload.Hash(photo), await Bucket.HashAsync("in/thumb/a.png")], first.Each("sha256").Select(hash => hash.ToUpperInvariant()));
        Assert.Equal(["skipped", "skipped"], again.Each("outcome"));
        Assert.Equal("me", (await Bucket.HeadAsync("in/thumb/a.png")).Metadata["by"]);
        Assert.Contains("{by}", (await Http.PutAsync("/files/r/b.jpg", new ByteArrayContent(photo)).GivesAsync(400)).GetProperty("detail").GetString());
        await Http.PutAsync("/files/r/b.jpg?by=me", new StringContent("text")).GivesAsync(422);
        await Http.PostAsync("/upload-urls/r/b.jpg?size=1", null).GivesAsync(409);
    }

    [Fact]
    public async Task Presigned_URLs_go_straight_to_the_store_within_the_routes_limits()
    {
        await StartAsync(route: "MaxSize: 100, Metadata: { via: gateway }");
        using var direct = new HttpClient();

        var upload = await Http.PostAsync("/upload-urls/r/a%20b.csv?size=5", null).GivesAsync(200);
        var download = await Http.PostAsync("/download-urls/r/a%20b.csv?expires=60", null).GivesAsync(200);

        Assert.Equal((403, 200), (await PutAsync("longer"), await PutAsync("bytes")));
        Assert.Equal(("bytes", "gateway"), (await direct.GetStringAsync(download.GetProperty("url").GetString()), (await Bucket.HeadAsync("in/a b.csv")).Metadata["via"]));
        Assert.Contains("X-Amz-Expires=60&", download.GetProperty("url").GetString());
        await Http.PostAsync("/download-urls/r/k?expires=3601", null).GivesAsync(400);
        await Http.PostAsync("/upload-urls/r/k?size=101", null).GivesAsync(413);
        await Http.PostAsync("/upload-urls/r/k", null).GivesAsync(400);

        async Task<int> PutAsync(string body)
        {
            var headers = upload.GetProperty("headers");
            var content = new StringContent(body, new MediaTypeHeaderValue(headers.GetProperty("content-type").GetString()!)) { Headers = { { "x-amz-meta-via", headers.GetProperty("x-amz-meta-via").GetString() } } };
            return (int)(await direct.PutAsync(upload.GetProperty("url").GetString(), content)).StatusCode;
        }
    }

    [Fact]
    public async Task A_job_reaches_its_queue_and_is_carried_out()
    {
        await StartAsync();

        await Http.PostAsync("/jobs/q", new StringContent('\uFEFF' + Bodies.Url($"file://{Folder.Write("f", "bytes")}"))).GivesAsync(202);

        await Eventually.True(async () => await Bucket.KeysAsync() is ["queued/f"]);
        await Http.PostAsync("/jobs/q", new StringContent("{")).GivesAsync(400);
        await Http.PostAsync("/jobs/q", new StringContent("")).GivesAsync(400);
        await Http.PostAsync("/jobs/q", new StringContent("{} {}")).GivesAsync(400);
        await Http.PostAsync("/jobs/q", new StreamContent(new Payload(1, (1 << 20) + 1))).GivesAsync(413);
        await Http.PostAsync("/jobs/r", new StringContent("{}")).GivesAsync(404);
    }

    [Fact]
    public async Task A_large_folder_is_listed_whole_and_in_S3s_order()
    {
        string[] keys = [.. Enumerable.Range(0, 2100).Select(i => $"n/{i}").Concat(["a.b", "a/b", "a0"]).Order(StringComparer.Ordinal)];
        Array.ForEach(keys, key => Folder.Write($"store/in/{key}", ""));
        await StartAsync("folder");

        List<string> listed = [];
        for (var hasMore = true; hasMore;)
        {
            var page = await Http.GetAsync($"/files/r?after={listed.LastOrDefault()}").GivesAsync(200);
            listed.AddRange(page.Each("key"));
            hasMore = page.TryGetProperty("next", out _);
        }

        Assert.Equal(keys, listed);
    }
}
