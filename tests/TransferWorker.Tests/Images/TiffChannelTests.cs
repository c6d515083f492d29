using NetVips;

namespace TransferWorker.Tests.Images;

public sealed class TiffChannelTests : RendererTest
{
    private const int Grey = 1, Rgb = 2, Cmyk = 5;
    private const int Unspecified = 0, Premultiplied = 1, Alpha = 2;

    public static TheoryData<int, int[], int[], double[]> Pictures => new()
    {
        { Rgb, [200, 100, 50, 0], [Unspecified], [200, 100, 50] },
        { Rgb, [200, 100, 50, 0, 0, 0], [Unspecified, Unspecified, Unspecified], [200, 100, 50] },
        { Rgb, [200, 100, 50, 0, 128], [Unspecified, Alpha], [200, 100, 50, 128] },
        { Rgb, [200, 100, 50, 128, 0], [Alpha, Unspecified], [200, 100, 50, 128] },
        { Rgb, [200, 100, 50, 128], [Alpha], [200, 100, 50, 128] },
        { Rgb, [200, 100, 50, 128], [], [200, 100, 50, 128] },
        { Rgb, [100, 50, 25, 128], [Premultiplied], [200, 100, 50, 128] },
        { Rgb, [100, 50, 25, 128, 0], [Premultiplied, Unspecified], [200, 100, 50, 128] },
        { Rgb, [100, 50, 25, 0, 128], [Unspecified, Premultiplied], [200, 100, 50, 128] },
        { Grey, [90, 0], [Unspecified], [90, 90, 90] },
        { Grey, [90, 0, 0], [Unspecified, Unspecified], [90, 90, 90] },
        { Grey, [90, 128, 0], [Alpha, Unspecified], [90, 90, 90, 128] },
        { Grey, [45, 128], [Premultiplied], [90, 90, 90, 128] },
    };

    [Theory]
    [MemberData(nameof(Pictures))]
    public async Task Only_a_channel_that_is_alpha_gives_transparency(int photometric, int[] pixel, int[] extras, double[] expected)
    {
        foreach (var bits in (int[])[8, 16])
        {
            var rendition = (await RenderAsync(Tiff(photometric, pixel, extras, bits), Shape(8))).Colourspace(Enums.Interpretation.Srgb);

            Assert.Equal(expected.Length, rendition.Bands);
            AssertColour(expected, rendition, 0.5, 0.5, tolerance: 3);
        }
    }

    [Theory]
    [InlineData(Unspecified, 0, 3)]
    [InlineData(Alpha, 128, 4)]
    public async Task A_channel_beside_the_inks_leaves_their_colour(int extra, int value, int bands)
    {
        var plain = await RenderAsync(Tiff(Cmyk, [20, 150, 200, 10], []), Shape(8));

        var rendition = await RenderAsync(Tiff(Cmyk, [20, 150, 200, 10, value], [extra]), Shape(8));

        Assert.Equal(bands, rendition.Bands);
        AssertColour(plain.Getpoint(4, 4), rendition, 0.5, 0.5, tolerance: 3);
    }

    // One colour, uncompressed. libvips itself marks every extra channel as alpha.
    private static byte[] Tiff(int photometric, int[] pixel, int[] extras, int bits = 8)
    {
        const int Side = 16, PixelsOffset = 8;
        var pixels = Enumerable.Repeat(pixel, Side * Side)
            .SelectMany(samples => samples.SelectMany(sample => Enumerable.Repeat((byte)sample, bits / 8)))
            .ToArray();
        (int Tag, int[] Values)[] tags =
        [
            (256, [Side]), (257, [Side]), (258, [.. pixel.Select(_ => bits)]), (259, [1]), (262, [photometric]),
            (273, [PixelsOffset]), (277, [pixel.Length]), (278, [Side]), (279, [pixels.Length]), (338, extras),
        ];
        tags = [.. tags.Where(tag => tag.Values.Length > 0)];

        using var file = new MemoryStream();
        using var writer = new BinaryWriter(file);
        writer.Write("II*\0"u8);
        writer.Write(PixelsOffset + pixels.Length);
        writer.Write(pixels);
        writer.Write((short)tags.Length);
        var listsOffset = (int)file.Position + (12 * tags.Length) + 4;
        List<byte> lists = [];
        foreach (var (tag, values) in tags)
        {
            byte[] bytes = [.. values.SelectMany(value => BitConverter.GetBytes((short)value)), 0, 0];
            writer.Write((short)tag);
            writer.Write((short)3);
            writer.Write(values.Length);
            writer.Write(values.Length <= 2 ? bytes[..4] : BitConverter.GetBytes(listsOffset + lists.Count));
            lists.AddRange(bytes);
        }

        writer.Write(0);
        writer.Write(lists.ToArray());
        return file.ToArray();
    }
}
