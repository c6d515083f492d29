using Picture = NetVips.Image;

namespace Deployment.Tests.Native;

public sealed class ImageTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    [Fact]
    public async Task Every_format_is_read_and_written_and_a_broken_image_is_explained()
    {
        string[] formats = ["jpg", "png", "webp", "avif"];
        ConfigureRenditions(formats.Select(format => $"{format}: {{ Width: 150, Key: '{{$name}}.{format}' }}"));
        using var photo = Photo(600, 400);
        var originals = formats.Concat(["gif", "tif"]).ToDictionary(format => $"photo.{format}", format => photo.WriteToBuffer($".{format}"));
        await SendAsync(new(originals) { ["cut.jpg"] = originals["photo.jpg"][..^5000] });

        var output = await RunAsync(1, "run", "--until-empty");

        using var expected = photo.Resize(0.25);
        foreach (var (name, format) in originals.Keys.SelectMany(name => formats.Select(format => (name, format))))
        {
            using var rendition = Picture.NewFromBuffer(await Bucket.BytesAsync($"{name}.{format}"));
            Assert.Equal((150, 100), (rendition.Width, rendition.Height));
            Assert.StartsWith(format switch { "jpg" => "jpeg", "avif" => "heif", _ => format }, (string)rendition.Get("vips-loader"));
            Assert.InRange((rendition.ExtractBand(0, n: 3) - expected).Abs().Avg(), 0, 4);
        }

        Assert.Contains("damaged or cut short", output);
        Assert.DoesNotContain("VIPS-WARNING", output);
        Assert.Equal(["cut.jpg"], await Bucket.KeysAsync("cut"));
    }

    [Fact]
    public async Task Sixteen_large_photos_at_once_peak_under_256_MiB()
    {
        ConfigureRenditions([
            "large: { Width: 1600, Height: 1600, Key: 'large/{$stem}.jpg' }",
            "medium: { Width: 800, Height: 800, Key: 'medium/{$stem}.webp' }",
            "thumb: { Width: 200, Height: 200, Fit: cover, Key: 'thumb/{$stem}.jpg' }"]);
        using var photo = Photo(4000, 3000);
        var jpeg = photo.JpegsaveBuffer(q: 90);
        await SendAsync(Enumerable.Range(0, 16).ToDictionary(number => $"{number}.jpg", _ => jpeg));

        var output = await RunAsync(0, "run", "--until-empty");

        var peak = LogLines.Events(output.Split('\n'), "Summary").Single().GetProperty("peakMemoryBytes").GetInt64();
        Executable.Report($"16 x {jpeg.Length / (double)MiB:F1} MiB: peak {peak / (double)MiB:F1} MiB.");
        Assert.Equal(16 * 4, (await Bucket.KeysAsync()).Count);
        Assert.InRange(peak, 1, 256 * MiB);
    }

    [Fact]
    public async Task Libvips_is_loaded_by_the_first_image()
    {
        ConfigureRenditions(["thumb: { Width: 20, Key: '{$stem}.webp' }"]);
        var worker = Start();
        await worker.Port().ScrapeAsync();
        Assert.False(HasLibvips());

        using var photo = Photo(60, 40);
        await SendAsync(new() { ["photo.jpg"] = photo.JpegsaveBuffer() });
        await Eventually.True(Queue.IsEmptyAsync);

        Assert.True(HasLibvips());

        bool HasLibvips() => File.ReadAllText($"/proc/{worker.Id}/maps").Contains("libvips");
    }

    // Gradients, with the grain that gives a photo's file its size.
    private static Picture Photo(int width, int height)
    {
        var gradients = (Picture.Xyz(width, height) * new[] { 255.0 / width, 255.0 / height }).Bandjoin(128);
        return (gradients + Picture.Gaussnoise(width, height, mean: 0, sigma: 5, seed: 1)).Cast(NetVips.Enums.BandFormat.Uchar).Copy(interpretation: NetVips.Enums.Interpretation.Srgb).CopyMemory();
    }

    private void ConfigureRenditions(IEnumerable<string> renditions) =>
        Configure($"Action: transfer, Key: '{{$name}}', Renditions: {{ {string.Join(", ", renditions)} }}", $"photos: {{ Prefix: '{new Uri(Folder["photos/"]).AbsoluteUri}' }}");

    private async Task SendAsync(Dictionary<string, byte[]> files) =>
        await Queue.SendAsync([.. files.Select(file => Bodies.Url(new Uri(Folder.Write($"photos/{file.Key}", file.Value)).AbsoluteUri))]);
}
