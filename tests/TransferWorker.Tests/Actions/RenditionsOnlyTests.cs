using NetVips;
using TransferWorker.Model;
using TransferWorker.Tests.Gateway;

namespace TransferWorker.Tests.Actions;

/// <summary>Routes with <c>Original: none</c>.</summary>
public sealed class RenditionsOnlyTests(MinioServer minio) : GatewayTest(minio)
{
    private const string Small = "small: { Width: 30, Key: 'thumbs/small/{$stem}.webp' }";

    private static readonly byte[] Photo = Image.Gaussnoise(90, 60).Cast(Enums.BandFormat.Uchar).JpegsaveBuffer();

    private readonly string _minioUrl = minio.Url;

    [Fact]
    public async Task An_event_on_the_originals_writes_thumbnails_beside_them_and_one_on_the_thumbnails_is_a_loop()
    {
        ConfigureBucket(Small);
        await Bucket.PutAsync("originals/a.jpg", Photo);

        var completion = await ProcessAsync(Bodies.S3Event(Bodies.Record(Bucket, "originals/a.jpg")));

        Assert.Equal((Outcome.Stored, 1), (completion.Outcome, completion.Objects));
        Assert.Equal(["originals/a.jpg", "thumbs/small/a.webp"], await Bucket.KeysAsync());
        await FailsAsync("Permanent message/loop", Bodies.S3Event(Bodies.Record(Bucket, "thumbs/small/a.webp")));
    }

    [Fact]
    public async Task A_folder_gets_a_new_size_and_only_photos_that_lack_it_are_read()
    {
        await using var proxy = ScriptedServer.Proxy(_minioUrl, _ => null);
        UseS3(proxy.Url);
        ConfigureBucket($"{Small}, large: {{ Width: 60, Key: 'thumbs/large/{{$stem}}.webp' }}", "IfExists: skip");
        string[] existing = ["originals/a.jpg", "originals/b.jpg", "thumbs/small/a.webp", "thumbs/small/b.webp", "thumbs/large/b.webp"];
        await Task.WhenAll(existing.Select(key => Bucket.PutAsync(key, Photo)));

        await ProcessAsync(Bodies.Url($"s3://{Bucket}/originals/"));

        Assert.Equal([$"/{Bucket}/originals/a.jpg"], Paths("GET").Where(path => path.EndsWith(".jpg", StringComparison.Ordinal)));
        Assert.Equal([$"/{Bucket}/thumbs/large/a.webp"], Paths("PUT"));

        IEnumerable<string> Paths(string method) => proxy.Requests.Where(request => request.Method == method).Select(request => request.Path);
    }

    [Theory]
    [InlineData("some notes", "image/bad_image")]
    [InlineData("BM6\0\0\0\0\0\0\06\0\0\0(\0\0\0", "image/unsupported")]
    public async Task What_cannot_be_rendered_fails_or_is_passed_over(string content, string failure)
    {
        await Bucket.PutAsync("originals/a", System.Text.Encoding.Latin1.GetBytes(content));
        var message = Bodies.Url($"s3://{Bucket}/originals/a");
        ConfigureBucket(Small);
        await FailsAsync($"Permanent {failure}", message);

        ConfigureBucket(Small, "NonImages: store");

        Assert.Equal(Completion.Ignored, await ProcessAsync(message));
        Assert.Equal(["originals/a"], await Bucket.KeysAsync());
    }

    [Fact]
    public async Task The_probe_writes_where_a_rendition_would()
    {
        await using var proxy = ScriptedServer.Proxy(_minioUrl, _ => null);
        UseS3(proxy.Url);
        ConfigureBucket(Small);

        await RunAsync("check");

        var probed = proxy.Requests.Select(request => request.Path).Where(path => path.Contains("probe")).Distinct();
        Assert.Equal([$"/{Bucket}/thumbs/small/transfer-worker-probe"], probed);
    }

    [Fact]
    public async Task An_upload_gives_only_its_renditions()
    {
        Configure($$"""
            Gateway: { Urls: "http://127.0.0.1:0", Clients: { writer: { Token: {{GatewayClient.Token}}, Access: write, Routes: r } } }
            Routes:
              r: { Action: transfer, Destination: store, Original: none, Renditions: { {{Small}} } }
            """);
        await using var worker = Executable.Start(Variables);
        using var http = GatewayClient.Create(await worker.GatewayUrlAsync());
        using var form = new MultipartFormDataContent { { new ByteArrayContent(Photo), "file", "b.jpg" } };

        var put = await http.PutAsync("/files/r/a.jpg", new ByteArrayContent(Photo)).GivesAsync(201);
        var posted = await http.PostAsync("/files/r", form).GivesAsync(201);

        Assert.Equal(["thumbs/small/a.webp", "thumbs/small/b.webp"], [.. put.Each("key"), .. posted.Each("key")]);
        Assert.Equal(["thumbs/small/a.webp", "thumbs/small/b.webp"], StoredFiles);
    }

    [Theory]
    [InlineData($"Key: k, Renditions: {{ {Small} }}", "Remove Key")]
    [InlineData($"ContentType: a/b, Renditions: {{ {Small} }}", "Remove ContentType")]
    [InlineData("", "would store nothing")]
    public async Task Settings_that_contradict_it_are_refused(string settings, string problem)
    {
        ConfigureRoute($"Action: transfer, Destination: store, Original: none, {settings}");

        var output = await RunAsync("check", status: 2);

        Assert.Contains(problem, output);
        Assert.DoesNotMatch("no such setting|is required", output);
    }

    private void ConfigureBucket(string renditions, string route = "") => ConfigureRoute(
        $"Action: transfer, Destination: 's3://{Bucket}', Original: none, Renditions: {{ {renditions} }}, {route}",
        $"Sources: {{ s: {{ Prefix: 's3://{Bucket}/' }} }}");
}
