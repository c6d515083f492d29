using NetVips;
using TransferWorker.Model;

namespace TransferWorker.Tests.Images;

// libvips has one error buffer for the whole process.
[CollectionDefinition(nameof(ImageErrorTests), DisableParallelization = true)]
[Collection(nameof(ImageErrorTests))]
public sealed class ImageErrorTests : RendererTest
{
    private readonly byte[] _cutPng = Noise(200, 200).PngsaveBuffer()[..5000];

    [Fact]
    public async Task A_failure_shows_nothing_of_an_earlier_image()
    {
        await RefusalAsync(Reason.BadImage, _cutPng);
        var alone = await RefusalAsync(Reason.BadImage, _cutPng);
        Assert.DoesNotContain("no detail", alone);

        var brokenProfile = Quarters().Mutate(image => image.Set(GValue.BlobType, "icc-profile-data", new byte[500])).JpegsaveBuffer();
        await EncodeAsync(brokenProfile, Shape(20));

        Assert.Equal(alone, await RefusalAsync(Reason.BadImage, _cutPng));
    }

    [Fact]
    public async Task Images_that_fail_side_by_side_keep_their_own_causes()
    {
        var cutJpeg = Noise(200, 200).JpegsaveBuffer()[..5000];
        var rare = Quarters().TiffsaveBuffer();
        const ushort Jpeg2000 = 34712;
        BitConverter.TryWriteBytes(rare.AsSpan(rare.AsSpan().LastIndexOf((byte[])[3, 1, 3, 0, 1, 0, 0, 0]) + 8), Jpeg2000);

        for (var round = 0; round < 20; round++)
        {
            var details = await Task.WhenAll(
                RefusalAsync(Reason.BadImage, _cutPng),
                RefusalAsync(Reason.BadImage, cutJpeg),
                RefusalAsync(Reason.Unsupported, rare));

            Assert.DoesNotMatch("(?i)jpeg|tiff", details[0]);
            Assert.DoesNotMatch("(?i)png|tiff", details[1]);
        }
    }
}
