using NetVips;
using TransferWorker.Images;

namespace TransferWorker.Tests.Images;

public sealed class PublicImageTests : RendererTest
{
    [Fact]
    public async Task Every_public_image_gives_its_picture_in_every_format()
    {
        var files = Directory.GetFiles(TestEnvironment.PublicData("images"));
        Assert.NotEmpty(files);
        foreach (var file in files)
        {
            var renditions = await EncodeAsync(File.ReadAllBytes(file), [.. Enum.GetValues<ImageFormat>().Select(format => Shape(300, 300, format, quality: 90))]);

            // The whole picture is decoded, converted and flattened first, as the renderer never does.
            var whole = OnWhite(Image.NewFromFile(file).Autorot());
            var expected = whole.Resize(Math.Min(1, 300.0 / Math.Max(whole.Width, whole.Height)));
            foreach (var bytes in renditions)
            {
                // WebP always halves the resolution of colour, which shows in an icon.
                var (type, difference) = (ImageTypes.Sniff(bytes), Difference(expected, OnWhite(Image.NewFromBuffer(bytes))));
                Assert.True(difference < (type == ImageTypes.Webp && expected.Width < 50 ? 10 : 4), $"{file} as {type} is off by {difference}.");
            }
        }
    }

    [Theory]
    [InlineData("Landscape_3.jpg", 3)]
    [InlineData("Landscape_6.jpg", 3)]
    [InlineData("srgb-profile.jpg", 4)]
    [InlineData("lossy.webp", 4)]
    [InlineData("cmyk-no-profile.jpg", 25)]
    public async Task Each_form_of_the_landscape_looks_like_the_plain_one(string name, int tolerance)
    {
        var folder = TestEnvironment.PublicData("images");

        var rendition = await RenderAsync(File.ReadAllBytes(Path.Join(folder, name)), Shape(300));

        Assert.InRange(Difference(Image.NewFromFile(Path.Join(folder, "Landscape_1.jpg")).Resize(1 / 6.0), rendition), 0, tolerance);
    }

    private static Image OnWhite(Image image) =>
        image.Colourspace(Enums.Interpretation.Srgb) is var srgb && srgb.HasAlpha() ? srgb.Flatten(background: [255]) : srgb;

    private static double Difference(Image expected, Image actual)
    {
        Assert.Equal((expected.Width, expected.Height), (actual.Width, actual.Height));
        return (expected - actual).Abs().Avg();
    }
}
