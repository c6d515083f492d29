using System.Text;
using System.Text.RegularExpressions;
using NetVips;
using TransferWorker.Model;

namespace TransferWorker.Tests.Actions;

/// <summary>How a route stores an image and its renditions. What they look like is tested with the renderer.</summary>
public sealed class RenditionRouteTests(MinioServer minio) : Rig
{
    private static readonly byte[] Photo = Image.Gaussnoise(900, 600).Cast(Enums.BandFormat.Uchar).JpegsaveBuffer();

    [Theory]
    [InlineData("plain")]
    [InlineData("chunked")]
    [InlineData("gzip")]
    public async Task One_download_gives_the_unchanged_original_and_every_rendition(string form)
    {
        await using var origin = new ScriptedServer(exchange => form switch
        {
            "plain" => exchange.ReplyAsync(new Reply(200, Photo, "Content-Type: text/plain")),
            "gzip" => exchange.ReplyAsync(new Reply(200, CloudFrontLogs.Gzip(Photo), "Content-Encoding: gzip")),
            _ => ReplyChunkedAsync(exchange),
        });
        var bucket = await ConfigureAsync(origin, "Metadata: { name: '{$name}' }");

        var completion = await ProcessAsync(Bodies.Url($"{origin.Url}/a.bin"));

        Assert.Equal((3, 1), (completion.Objects, origin.Requests.Count));
        Assert.Equal(Photo, await bucket.BytesAsync("a.bin"));
        var (original, thumb) = (await bucket.HeadAsync("a.bin"), await bucket.HeadAsync("thumb/a.webp"));
        Assert.Equal(("image/jpeg", "image/webp", "a.bin"), (original.Headers.ContentType, thumb.Headers.ContentType, thumb.Metadata["name"]));
        Assert.Equal((90, 50), ((await OpenAsync("thumb/a.webp")).Width, (await OpenAsync("square/a")).Height));

        async Task<Image> OpenAsync(string key) => Image.NewFromStream(new MemoryStream(await bucket.BytesAsync(key)));
    }

    [Fact]
    public async Task Skip_makes_only_what_is_missing_and_downloads_nothing_once_all_is_there()
    {
        await using var origin = Serve(Photo);
        var bucket = await ConfigureAsync(origin, "IfExists: skip");
        await Task.WhenAll(bucket.PutAsync("a.jpg", [1]), bucket.PutAsync("square/a", [2]));
        await FailsAsync("Permanent message/collision", Bodies.Url($"{origin.Url}/a.jpg"));
        await bucket.PutAsync("a.jpg", Photo, "image/kept");

        var outcomes = ((await ProcessAsync(Bodies.Url($"{origin.Url}/a.jpg"))).Outcome, (await ProcessAsync(Bodies.Url($"{origin.Url}/a.jpg"))).Outcome);

        Assert.Equal(((Outcome.Stored, Outcome.Skipped), 2), (outcomes, origin.Requests.Count));
        Assert.Equal(["a.jpg", "square/a", "thumb/a.webp"], await bucket.KeysAsync());
        Assert.Equal(("image/kept", "\u0002"), ((await bucket.HeadAsync("a.jpg")).Headers.ContentType, await bucket.TextAsync("square/a")));
    }

    [Theory]
    [InlineData("corrupt", "", "image/bad_image")]
    [InlineData("corrupt", "NonImages: store", "image/bad_image")]
    [InlineData("whole", "MaxPixels: 1000", "image/too_large")]
    [InlineData("padded", "", "image/too_large")]
    public async Task An_image_without_renditions_fails_but_keeps_its_original(string kind, string route, string failure)
    {
        var bytes = kind switch { "corrupt" => Photo[..5000], "padded" => [.. Photo, .. new byte[11 << 20]], _ => Photo };
        await using var origin = Serve(bytes);
        var bucket = await ConfigureAsync(origin, route);

        await FailsAsync($"Permanent {failure}", Bodies.Url($"{origin.Url}/a.jpg"));

        Assert.Equal(["a.jpg"], await bucket.KeysAsync());
        Assert.Equal(Payload.Hash(bytes), await bucket.HashAsync("a.jpg"));
    }

    [Theory]
    [InlineData(0)]
    [InlineData(9 << 20)]
    public async Task A_file_that_is_no_image_fails_or_is_just_stored(int length)
    {
        await using var origin = ScriptedServer.Payloads();
        var message = Bodies.Url($"{origin.Url}/1/{length}/a.jpg");
        var bucket = await ConfigureAsync(origin, "");
        await FailsAsync("Permanent image/bad_image", message);
        Assert.Empty(await bucket.KeysAsync());

        bucket = await ConfigureAsync(origin, "NonImages: store");
        await ProcessAsync(message);

        Assert.Equal(Payload.Hash(1, length), await bucket.HashAsync(Assert.Single(await bucket.KeysAsync())));
    }

    [Theory]
    [InlineData("\0\0\0\u0018ftypmif1\0\0\0\0mif1heic", "image/heic", "'heic' target")]
    [InlineData("BM6\0\0\0\0\0\0\06\0\0\0(\0\0\0", "image/bmp", "Convert the image")]
    [InlineData("II*\0\b\0\0\0\u0001\0\u00FE\0\u0004\0\u0001\0\0\0\u0001\0\0\0", "image/tiff", "raw format")]
    public async Task A_format_without_a_decoder_fails_or_is_just_stored_whatever_its_size(string head, string type, string remedy)
    {
        byte[] bytes = [.. Encoding.Latin1.GetBytes(head), .. new byte[11 << 20]];
        await using var origin = Serve(bytes);
        var message = Bodies.Url($"{origin.Url}/a");
        var bucket = await ConfigureAsync(origin, "");
        var failure = await FailsAsync("Permanent image/unsupported", message);
        Assert.All([remedy, "'NonImages: store'"], part => Assert.Contains(part, failure.Detail));
        Assert.Equal(["a"], await bucket.KeysAsync());

        bucket = await ConfigureAsync(origin, "NonImages: store");

        Assert.Equal(Completion.Stored(bytes.Length), await ProcessAsync(message));
        Assert.Equal(Payload.Hash(bytes), await bucket.HashAsync("a"));
        Assert.Equal(type, (await bucket.HeadAsync("a")).Headers.ContentType);
    }

    [Fact]
    public async Task A_compression_without_a_decoder_is_just_stored_too()
    {
        const ushort Jpeg2000 = 34712;
        var rare = Image.Black(400, 200).TiffsaveBuffer();
        BitConverter.TryWriteBytes(rare.AsSpan(rare.AsSpan().LastIndexOf((byte[])[3, 1, 3, 0, 1, 0, 0, 0]) + 8), Jpeg2000);
        await using var origin = Serve(rare);
        await ConfigureAsync(origin, "NonImages: store");

        Assert.Equal(Completion.Stored(rare.Length), await ProcessAsync(Bodies.Url($"{origin.Url}/a.tif")));
    }

    [Fact]
    public async Task A_phones_108_megapixels_work_on_the_defaults()
    {
        // Phones append a video to a motion photo, and here such data gives the file its size.
        var photo = new byte[35_000_000];
        Image.Black(12_000, 9000, bands: 3).JpegsaveBuffer().CopyTo(photo, 0);
        await using var origin = Serve(photo);
        ConfigureRoute(
            "Action: transfer, Destination: store, Key: a.jpg, Renditions: { s: { Width: 320, Key: s.webp }, l: { Width: 2048, Key: l.webp } }",
            $"Sources: {{ s: {{ Prefix: '{origin.Url}' }} }}");

        await ProcessAsync(Bodies.Url($"{origin.Url}/a.jpg"));

        Assert.Equal(["a.jpg", "l.webp", "s.webp"], StoredFiles);
        Assert.Equal(1536, Image.NewFromBuffer(await File.ReadAllBytesAsync(Folder["store/l.webp"])).Height);
    }

    [Fact]
    public async Task A_file_that_is_too_long_to_hold_names_the_budget_that_would_do()
    {
        await using var origin = Serve([.. Photo, .. new byte[11 << 20]]);
        var message = Bodies.Url($"{origin.Url}/a.jpg");
        await ConfigureAsync(origin, "");

        var failure = await FailsAsync("Permanent image/too_large", message);

        await ConfigureAsync(origin, "", budget: Regex.Match(failure.Detail, @"Raise MemoryBudget to (\d+MiB)\.$").Groups[1].Value);
        Assert.Equal(3, (await ProcessAsync(message)).Objects);
    }

    [Fact]
    public async Task A_rendition_never_replaces_its_original()
    {
        await using var origin = Serve(Photo);
        ConfigureRoute("Action: transfer, Destination: store, Key: '{$name}', Renditions: { web: { Key: '{$stem}.jpg' } }", $"Sources: {{ s: {{ Prefix: '{origin.Url}' }} }}");

        await FailsAsync("Permanent message/collision", Bodies.Url($"{origin.Url}/a.jpg"));
    }

    [Fact]
    public async Task Wrong_rendition_settings_are_all_listed()
    {
        ConfigureRoute("Action: transfer, Destination: store, Key: k, Include: '*.{a,b}', Renditions: { a: { Key: k, Fit: cover, Format: png }, b: { Key: b, Widht: 1, Focus: attention, Quality: 0 } }");

        var output = await RunAsync("check", status: 2);

        Assert.All(["r.Include", "a.Fit", "b.Format", "b.Focus", "b.Quality", "Did you mean Width?", "used twice"], problem => Assert.Contains(problem, output));
    }

    private static ScriptedServer Serve(byte[] bytes) => new(exchange => exchange.ReplyAsync(new Reply(200, bytes)));

    private static async Task ReplyChunkedAsync(Exchange exchange)
    {
        await exchange.WriteAsync($"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{Photo.Length:x}\r\n");
        await exchange.Connection.WriteAsync(Photo);
        await exchange.WriteAsync("\r\n0\r\n\r\n");
    }

    private async Task<TestBucket> ConfigureAsync(ScriptedServer origin, string route, string budget = "16MiB")
    {
        const string Renditions = "{ thumb: { Width: 90, Key: 'thumb/{$stem}.webp' }, square: { Width: 50, Height: 50, Fit: cover, Format: png, Key: 'square/{$stem}' } }";
        var bucket = await minio.CreateBucketAsync();
        UseS3(minio.Url);
        ConfigureRoute($"Action: transfer, Destination: 's3://{bucket}', Key: '{{$name}}', Renditions: {Renditions}, {route}", $"MemoryBudget: {budget}\nSources: {{ s: {{ Prefix: '{origin.Url}' }} }}");
        return bucket;
    }
}
