using System.Text;
using NetVips;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Tests.Images;

public sealed class BadImageTests : RendererTest
{
    public static TheoryData<string> Kinds =>
        [".jpg", ".jpg[interlace]", ".png", ".png[interlace]", ".webp", ".webp[lossless]", ".gif", ".tif", ".tif[tile,compression=lzw]", ".avif[effort=0]"];

    [Theory]
    [InlineData("")]
    [InlineData("GIF89a is the version of the format that added animation.\n")]
    [InlineData("BMW,320d,2019\nAudi,A4,2020\n")]
    [InlineData("RIFF    WEBPVP8 and other signatures")]
    [InlineData("The ftypavif box comes first.")]
    [InlineData("<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>")]
    [InlineData("%PDF-1.7\n\0\0")]
    [InlineData("RIFF\0\0\0\0WAVEfmt ")]
    [InlineData("\0\0\0\u0014ftypisom\0\0\0\0mp41")]
    public async Task Other_files_are_no_images(string content)
    {
        Assert.Null(ImageTypes.Sniff(Encoding.Latin1.GetBytes(content)));
        Assert.Contains("not an image", await RefusalAsync(Reason.BadImage, Encoding.Latin1.GetBytes(content)));
    }

    [Theory]
    [InlineData("BM6\0\0\0\0\0\0\06\0\0\0(\0\0\0", "image/bmp")]
    [InlineData("8BPS\0\u0001\0\0", "image/vnd.adobe.photoshop")]
    [InlineData("II*\0\u0010\0\0\0CR\u0002\0", "image/x-canon-cr2")]
    [InlineData("II*\0\b\0\0\0\u0001\0\u00FE\0\u0004\0\u0001\0\0\0\u0001\0\0\0", "raw format")]
    public async Task A_format_without_a_decoder_is_named(string head, string name) =>
        Assert.Contains(name, await RefusalAsync(Reason.Unsupported, Encoding.Latin1.GetBytes(head)));

    [Theory]
    [MemberData(nameof(Kinds))]
    public async Task A_file_that_is_cut_short_fails(string kind)
    {
        var whole = Noise(600, 400).WriteToBuffer(kind);

        foreach (var length in (int[])[20, 100, whole.Length / 2, whole.Length - 300])
        {
            Assert.Contains("damaged or cut short", await RefusalAsync(Reason.BadImage, whole[..length]));
            await RefusalAsync(Reason.BadImage, whole[..length], Shape(7));
            await RefusalAsync(Reason.BadImage, whole[..length], Shape(100, 10, fit: Fit.Cover));
        }
    }

    [Theory]
    [InlineData(".jpg")]
    [InlineData(".png")]
    [InlineData(".png[compression=0]")]
    [InlineData(".tif[compression=deflate]")]
    public async Task A_file_with_a_hole_fails(string kind)
    {
        var bytes = Noise(600, 400).WriteToBuffer(kind);
        bytes.AsSpan(bytes.Length / 2, 4096).Fill(0xFF);

        await RefusalAsync(Reason.BadImage, bytes);
    }

    [Theory]
    [MemberData(nameof(Kinds))]
    public async Task A_mangled_header_gives_a_picture_or_an_explained_failure(string kind)
    {
        var whole = Noise(40, 30).WriteToBuffer(kind);
        var random = new Random(1);
        var failures = 0;
        for (var round = 0; round < 60; round++)
        {
            // A TIFF has its header at the end.
            var bytes = whole.ToArray();
            for (var change = 0; change < 3; change++)
            {
                bytes[round % 2 == 0 ? random.Next(200) : ^random.Next(1, 300)] = (byte)random.Next(256);
            }

            if (await Record.ExceptionAsync(() => EncodeAsync(bytes, Shape(20, 20))) is { } error)
            {
                Assert.Equal(FailureKind.Permanent, Assert.IsType<TransferException>(error).Failure.Kind);
                failures++;
            }
        }

        Assert.NotEqual(0, failures);
    }

    [Fact]
    public async Task The_pixel_limit_is_exact()
    {
        var original = Quarters(400, 200).PngsaveBuffer();

        await RenderAsync(original, [Shape(50)], (_, _) => Task.CompletedTask, maxPixels: 80_000);
        Assert.Contains("400×200, which is 80,000 pixels, and MaxPixels is 79,999. Raise MaxPixels to 80000,", await RefusalAsync(Reason.TooLarge, original, maxPixels: 79_999));
    }

    [Fact]
    public async Task A_side_that_the_format_cannot_hold_is_refused() =>
        Assert.Contains("Limit both", await RefusalAsync(Reason.TooLarge, Plain(4, 17_000, Red).PngsaveBuffer(), Shape(100, format: ImageFormat.Webp)));

    [Fact]
    public async Task Only_the_common_loaders_are_enabled()
    {
        await EncodeAsync(Quarters().PngsaveBuffer(), Shape(10));
        using var svg = Source.NewFromMemory("<svg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/>");

        Assert.Throws<VipsException>(() => Image.SvgloadSource(svg));
    }
}
