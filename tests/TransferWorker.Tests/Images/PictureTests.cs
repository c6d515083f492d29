using System.Text;
using NetVips;
using TransferWorker.Images;

namespace TransferWorker.Tests.Images;

public sealed class PictureTests : RendererTest
{
    public static MatrixTheoryData<string, int> Orientations => new([".jpg", ".webp", ".tif"], [2, 3, 4, 5, 6, 7, 8]);

    [Theory]
    [InlineData(100, 100, false, false, 100, 50)]
    [InlineData(100, null, false, false, 100, 50)]
    [InlineData(null, 100, false, false, 200, 100)]
    [InlineData(null, null, false, false, 400, 200)]
    [InlineData(800, 800, false, false, 400, 200)]
    [InlineData(800, 800, false, true, 800, 400)]
    [InlineData(100, 100, true, false, 100, 100)]
    [InlineData(333, 77, true, false, 333, 77)]
    [InlineData(300, 600, true, false, 100, 200)]
    [InlineData(300, 600, true, true, 300, 600)]
    public async Task A_rendition_has_the_size_that_its_box_gives(int? width, int? height, bool covers, bool enlarge, int expectedWidth, int expectedHeight)
    {
        var rendition = await RenderAsync(Quarters().JpegsaveBuffer(q: 95), Shape(width, height, fit: covers ? Fit.Cover : Fit.Inside, enlarge: enlarge));

        Assert.Equal((expectedWidth, expectedHeight), (rendition.Width, rendition.Height));
        AssertQuarters(rendition);
    }

    [Fact]
    public async Task Cover_cuts_the_sides_off_whatever_else_is_made()
    {
        var original = Quarters(200, 200).Embed(200, 0, 600, 200, Enums.Extend.White).PngsaveBuffer();

        var renditions = await EncodeAsync(original, Shape(50, 50, fit: Fit.Cover), Shape(450));

        AssertQuarters(Image.NewFromBuffer(renditions[0]));
        AssertColour([255, 255, 255], Image.NewFromBuffer(renditions[1]), 0.2, 0.2);
    }

    [Theory]
    [InlineData(".jpg", 3000, 1)]
    [InlineData(".jpg", 1, 3000)]
    [InlineData(".webp", 3000, 2)]
    [InlineData(".png", 1, 1)]
    public async Task A_sliver_keeps_a_pixel(string format, int width, int height)
    {
        var renditions = await EncodeAsync(Plain(width, height, Green).WriteToBuffer(format), Shape(20, 20), Shape(1, 1, ImageFormat.Avif, Fit.Cover));

        var rendition = Image.NewFromBuffer(renditions[0]);
        Assert.Equal((width > 20 ? 20 : 1, height > 20 ? 20 : 1), (rendition.Width, rendition.Height));
        AssertColour(Green, rendition, 0.5, 0.5);
        AssertColour(Green, Image.NewFromBuffer(renditions[1]), 0, 0);
    }

    [Theory]
    [InlineData(".jpg")]
    [InlineData(".jpg[interlace]")]
    [InlineData(".png")]
    [InlineData(".png[interlace]")]
    [InlineData(".png[palette]")]
    [InlineData(".png[bitdepth=16]")]
    [InlineData(".webp")]
    [InlineData(".webp[lossless]")]
    [InlineData(".gif")]
    [InlineData(".tif")]
    [InlineData(".tif[tile,compression=jpeg]")]
    [InlineData(".tif[bigtiff,compression=lzw]")]
    [InlineData(".avif[effort=0]")]
    [InlineData(".avif[effort=0,bitdepth=10]")]
    public async Task Every_kind_of_original_gives_every_format(string kind)
    {
        RenditionShape[] shapes = [.. Enum.GetValues<ImageFormat>().Select(format => Shape(80, format: format))];

        var renditions = await EncodeAsync(Quarters().WriteToBuffer(kind), shapes);

        Assert.Equal(shapes.Select(shape => shape.MediaType), renditions.Select(bytes => ImageTypes.Sniff(bytes)));
        Assert.All(renditions, bytes => AssertQuarters(Image.NewFromBuffer(bytes)));
    }

    [Theory]
    [MemberData(nameof(Orientations))]
    public async Task A_picture_is_turned_upright_before_it_is_measured(string format, int orientation)
    {
        var upright = Quarters();
        var stored = orientation switch
        {
            2 => upright.FlipHor(),
            3 => upright.Rot180(),
            4 => upright.FlipVer(),
            5 => upright.Rot90().FlipHor(),
            6 => upright.Rot270(),
            7 => upright.Rot270().FlipHor(),
            _ => upright.Rot90(),
        };

        var rendition = await RenderAsync(stored.Mutate(image => image.Set(GValue.GIntType, "orientation", orientation)).WriteToBuffer(format), Shape(80, format: ImageFormat.Jpeg));

        Assert.Equal((80, 40), (rendition.Width, rendition.Height));
        AssertQuarters(rendition.Autorot());
    }

    [Theory]
    [InlineData(Enums.Interpretation.Cmyk, ".jpg[keep=none]", 45)]
    [InlineData(Enums.Interpretation.Cmyk, ".tif", 45)]
    [InlineData(Enums.Interpretation.Rgb16, ".tif", 2)]
    [InlineData(Enums.Interpretation.Scrgb, ".tif", 2)]
    [InlineData(Enums.Interpretation.Labs, ".tif", 2)]
    public async Task Other_colour_spaces_become_8_bit_sRGB(Enums.Interpretation space, string format, int tolerance)
    {
        // Within what ink can print.
        double[] colour = [180, 110, 70];

        var rendition = await RenderAsync(Plain(64, 64, colour).Colourspace(space).WriteToBuffer(format), Shape(32));

        Assert.Equal((3, Enums.BandFormat.Uchar), (rendition.Bands, rendition.Format));
        AssertColour(colour, rendition, 0.5, 0.5, tolerance);
    }

    [Theory]
    [InlineData(".jpg", 8)]
    [InlineData(".png", 16)]
    public async Task A_profile_is_applied_before_it_is_dropped(string format, int depth)
    {
        var wide = Quarters().IccTransform("p3", inputProfile: "srgb", depth: depth);

        var rendition = await RenderAsync(wide.WriteToBuffer(format), Shape(80));

        Assert.False(rendition.Contains("icc-profile-data"));
        AssertQuarters(rendition, tolerance: 8);
    }

    [Fact]
    public async Task A_broken_profile_is_ignored()
    {
        var original = Quarters().Mutate(image => image.Set(GValue.BlobType, "icc-profile-data", new byte[500])).JpegsaveBuffer();

        AssertQuarters(await RenderAsync(original, Shape(80)));
    }

    [Fact]
    public async Task No_metadata_survives()
    {
        var original = Quarters().Mutate(image =>
        {
            image.Set(GValue.GStrType, "exif-ifd0-Artist", "Secret (Secret, ASCII, 7 components, 7 bytes)");
            image.Set(GValue.GStrType, "exif-ifd3-GPSLatitude", "51/1 30/1 0/1 (51, 30, 0, Rational, 3 components, 24 bytes)");
            image.Set(GValue.BlobType, "xmp-data", "<x:xmpmeta>Secret</x:xmpmeta>"u8.ToArray());
        }).JpegsaveBuffer();
        Assert.Contains("exif-ifd3-GPSLatitude", Image.NewFromBuffer(original).GetFields());

        var renditions = await EncodeAsync(original, [.. Enum.GetValues<ImageFormat>().Select(format => Shape(80, format: format))]);

        Assert.All(renditions, bytes => Assert.DoesNotContain("Secret", Encoding.Latin1.GetString(bytes)));
        Assert.All(renditions, bytes => Assert.DoesNotContain(Image.NewFromBuffer(bytes).GetFields(), field => field.StartsWith("exif", StringComparison.Ordinal) || field == "xmp-data"));
    }

    [Theory]
    [InlineData(Enums.Interpretation.Srgb)]
    [InlineData(Enums.Interpretation.Rgb16)]
    [InlineData(Enums.Interpretation.Bw)]
    public async Task Transparency_is_kept_or_is_white_and_hidden_colours_do_not_bleed(Enums.Interpretation space)
    {
        var original = Plain(201, 100, 200, 200, 200, 255).Join(Plain(199, 100, 0, 0, 0, 0), Enums.Direction.Horizontal).Colourspace(space).PngsaveBuffer();

        var renditions = (await EncodeAsync(original, [.. Enum.GetValues<ImageFormat>().Select(format => Shape(50, format: format))]))
            .Select(bytes => Image.NewFromBuffer(bytes).Colourspace(Enums.Interpretation.Srgb))
            .ToList();

        AssertColour([255, 255, 255], renditions[0], 0.9, 0.5);
        Assert.InRange(renditions[0].Min(), 180, 205);
        Assert.All(renditions[1..], rendition => AssertColour([200, 200, 200, 255], rendition, 0.1, 0.5));
        Assert.All(renditions[1..], rendition => AssertColour([0], rendition[3], 0.9, 0.5));
    }

    [Theory]
    [InlineData(".gif")]
    [InlineData(".webp")]
    [InlineData(".tif")]
    public async Task Of_several_frames_the_first_is_taken(string format)
    {
        var frames = Quarters().Join(Plain(400, 200, Blue), Enums.Direction.Vertical).Mutate(image => image.Set(GValue.GIntType, "page-height", 200));

        var bytes = (await EncodeAsync(frames.WriteToBuffer(format), Shape(80, format: ImageFormat.Webp)))[0];

        var rendition = Image.WebploadBuffer(bytes, n: -1);
        Assert.Equal((80, 40), (rendition.Width, rendition.Height));
        AssertQuarters(rendition);
    }

    [Theory]
    [InlineData("Jpeg")]
    [InlineData("Webp")]
    [InlineData("Avif")]
    public async Task Quality_trades_bytes_for_detail(string format)
    {
        var renditions = await EncodeAsync(Noise(64, 64).PngsaveBuffer(), [.. new int?[] { 20, null, 95 }.Select(quality => Shape(64, format: Enum.Parse<ImageFormat>(format), quality: quality))]);

        Assert.InRange(renditions[1].Length, renditions[0].Length + 1, renditions[2].Length - 1);
    }
}
