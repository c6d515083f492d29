using TransferWorker.Images;

namespace TransferWorker.Tests.Images;

public sealed class FocusTests : RendererTest
{
    private static readonly double[] Grey = [128, 128, 128];

    [Theory]
    [InlineData(".jpg", 20)]
    [InlineData(".png", 680)]
    public async Task Attention_keeps_a_subject_that_the_centre_would_lose(string format, int left)
    {
        var original = Plain(800, 200, Grey).Insert(Plain(100, 100, Red), left, 50).WriteToBuffer(format);
        var square = Shape(100, 100, fit: Fit.Cover);

        var centre = await RenderAsync(original, square);
        var attention = await RenderAsync(original, square with { Focus = Focus.Attention });

        Assert.Equal((100, 100), (attention.Width, attention.Height));
        Assert.Equal(0, (centre[0] > 200).Avg());

        // The whole subject is a quarter of the crop.
        Assert.InRange((attention[0] > 200).Avg() / 255, 0.23, 0.26);
    }

    [Fact]
    public async Task Attention_looks_at_the_upright_picture()
    {
        var sideways = Plain(800, 200, Grey).Insert(Plain(100, 100, Red), 20, 50).Mutate(image => image.Set(NetVips.GValue.GIntType, "orientation", 6));

        var rendition = await RenderAsync(sideways.JpegsaveBuffer(), Shape(100, 100, fit: Fit.Cover) with { Focus = Focus.Attention });

        Assert.InRange((rendition[0] > 200).Avg() / 255, 0.23, 0.26);
    }

    [Theory]
    [InlineData(1, 1, 3)]
    [InlineData(1, 3000, 1)]
    [InlineData(3000, 2, 2)]
    [InlineData(300, 200, 4)]
    public async Task Attention_gives_the_size_that_the_centre_does(int width, int height, int bands)
    {
        var original = NetVips.Image.Black(width, height, bands: bands).PngsaveBuffer();
        var shape = Shape(40, 30, fit: Fit.Cover);

        var centre = await RenderAsync(original, shape);
        var attention = await RenderAsync(original, shape with { Focus = Focus.Attention });

        Assert.Equal((centre.Width, centre.Height, centre.Bands), (attention.Width, attention.Height, attention.Bands));
    }
}
