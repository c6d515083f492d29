using Deployment.Tests.Native;
using Picture = NetVips.Image;

namespace Deployment.Tests.Image;

/// <summary>The native executable on Debian's libvips, as in the Dockerfile's heic target.</summary>
public sealed class SystemLibvipsTests(MinioTlsServer s3, SqsServer sqs) : NativeTest(s3, sqs)
{
    private static readonly string[] Formats = ["jpg", "png", "webp", "avif"];

    [Fact]
    public async Task Heic_is_rendered_upright_and_a_damaged_one_fails()
    {
        var heic = await MakeHeicAsync();
        await SendAsync("NonImages: store", new() { ["plain"] = heic, ["turned"] = TurnLeft(heic), ["cut"] = heic[..^200] });

        var output = await RunWithoutBundledLibvipsAsync(status: 1);

        foreach (var format in Formats)
        {
            await AssertRenditionAsync($"plain.{format}", width: 100, height: 50, redX: 10, redY: 10);
            await AssertRenditionAsync($"turned.{format}", width: 100, height: 200, redX: 10, redY: 190);
        }

        Assert.Contains("image/heic file is damaged or cut short", output);
        Assert.Equal(["cut"], await Bucket.KeysAsync("cut"));
    }

    [Fact]
    public async Task The_other_formats_are_rendered_too_and_lose_their_metadata()
    {
        _ = Tools.Require("debian/vips");
        using var tagged = RedCorner().Mutate(image =>
        {
            image.Set(NetVips.GValue.GIntType, "orientation", 8);
            image.Set(NetVips.GValue.GStrType, "exif-ifd0-Artist", "a private name");
        });
        var originals = new Dictionary<string, byte[]> { ["jpeg"] = tagged.IccTransform("p3", inputProfile: "srgb").JpegsaveBuffer() };
        string[] others = ["png", "webp", "avif", "gif", "tif"];
        foreach (var format in others)
        {
            originals[format] = RedCorner().WriteToBuffer($".{format}");
        }

        originals["cmyk"] = RedCorner().IccTransform("cmyk", inputProfile: "srgb").JpegsaveBuffer();
        await SendAsync("", originals);

        await RunWithoutBundledLibvipsAsync(status: 0);

        foreach (var format in Formats)
        {
            await AssertRenditionAsync($"jpeg.{format}", width: 100, height: 200, redX: 10, redY: 190);
            Assert.Equal(-1, (await Bucket.BytesAsync($"jpeg.{format}")).AsSpan().IndexOf("a private name"u8));
        }

        Assert.Equal(3, Picture.NewFromBuffer(await Bucket.BytesAsync("cmyk.png")).Bands);
        foreach (var format in others)
        {
            await AssertRenditionAsync($"{format}.png", width: 100, height: 50, redX: 10, redY: 10);
        }
    }

    [Fact]
    public async Task The_bundled_libvips_keeps_a_heic_without_renditions()
    {
        await SendAsync("NonImages: store", new() { ["photo"] = await MakeHeicAsync() });

        await RunAsync(0, "run", "--until-empty");

        Assert.Equal(["photo"], await Bucket.KeysAsync());
    }

    // Grey grain, with a red upper left quarter.
    private static Picture RedCorner()
    {
        var grey = Picture.Gaussnoise(400, 200, mean: 128, sigma: 5, seed: 1);
        var red = grey.NewFromImage(220, 30, 30).Crop(0, 0, 200, 100);
        return grey.Bandjoin(grey, grey).Insert(red, 0, 0).Cast(NetVips.Enums.BandFormat.Uchar).Copy(interpretation: NetVips.Enums.Interpretation.Srgb);
    }

    // A phone records its orientation in an irot property. This one takes the place of pixi, which no decoder needs.
    private static byte[] TurnLeft(byte[] heic)
    {
        var turned = heic.ToArray();
        "irot\u0001"u8.CopyTo(turned.AsSpan(heic.AsSpan().IndexOf("pixi"u8)));
        return turned;
    }

    private async Task<byte[]> MakeHeicAsync()
    {
        await ChildProcess.RunAsync(Tools.Require("debian/vips"), ["heifsave", Folder.Write("in.png", RedCorner().IccTransform("p3", inputProfile: "srgb").PngsaveBuffer()), Folder["out.heic"], "--Q", "70"]);
        return await File.ReadAllBytesAsync(Folder["out.heic"]);
    }

    private async Task SendAsync(string route, Dictionary<string, byte[]> files)
    {
        var renditions = string.Join(", ", Formats.Select(format => $"{format}: {{ Width: 100, Key: '{{$name}}.{format}' }}"));
        var cropped = "cropped: { Width: 50, Height: 50, Fit: cover, Focus: attention, Key: 'cropped/{$name}.png' }";
        Configure($"Action: transfer, MaxAttempts: 1, Key: '{{$name}}', Renditions: {{ {renditions}, {cropped} }}, {route}", $"photos: {{ Prefix: '{new Uri(Folder["photos/"]).AbsoluteUri}' }}");
        await Queue.SendAsync([.. files.Select(file => Bodies.Url(new Uri(Folder.Write($"photos/{file.Key}", file.Value)).AbsoluteUri))]);
    }

    private async Task<string> RunWithoutBundledLibvipsAsync(int status)
    {
        await ChildProcess.RunAsync("cp", [Executable.Native, Folder["transfer-worker"]]);
        await using var worker = new ChildProcess(Folder["transfer-worker"], ["run", "--until-empty"], Variables);
        Assert.True(await worker.WaitAsync() == status, worker.Output);
        return worker.Output;
    }

    private async Task AssertRenditionAsync(string key, int width, int height, int redX, int redY)
    {
        using var rendition = Picture.NewFromBuffer(await Bucket.BytesAsync(key));
        Assert.Equal((width, height), (rendition.Width, rendition.Height));
        Assert.Equal([220, 30, 30], rendition.Getpoint(redX, redY).Take(3), (double one, double other) => Math.Abs(one - other) <= 15);
    }
}
