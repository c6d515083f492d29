using System.Text.RegularExpressions;
using NetVips;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Tests.Images;

public sealed class AdmissionTests : RendererTest
{
    [Fact]
    public async Task A_hundred_megapixels_fit_the_default_budget()
    {
        var renditions = await EncodeAsync(Quarters(12_000, 8330).JpegsaveBuffer(), Shape(1600, format: ImageFormat.Jpeg), Shape(800, format: ImageFormat.Webp));

        Assert.All(renditions, bytes => AssertQuarters(Image.NewFromBuffer(bytes)));
    }

    [Theory]
    [InlineData(".jpg", ".jpg[interlace]")]
    [InlineData(".png", ".png[interlace]")]
    [InlineData(".webp[effort=0]", ".webp[lossless,effort=0]")]
    [InlineData(".tif[compression=lzw]", ".tif[compression=lzw,tile-height=3008]")]
    public async Task What_is_decoded_whole_is_refused_with_the_budget_that_would_do(string streamed, string whole)
    {
        Renderer = new ImageRenderer(16 * MiB);
        var picture = Quarters(1600, 3000);
        AssertQuarters(await RenderAsync(picture.WriteToBuffer(streamed), Shape(50)));
        var original = picture.WriteToBuffer(whole);

        var refusal = await RefusalAsync(Reason.TooLarge, original);

        Renderer = new ImageRenderer(Convert.ToInt64(Regex.Match(refusal, @"Raise ImageMemory to (\d+)MiB").Groups[1].Value, null) * MiB);
        AssertQuarters(await RenderAsync(original, Shape(50)));
    }

    [Theory]
    [InlineData(0xFD, true)]
    [InlineData(0xFF, false)]
    public void A_phones_HEIC_of_12_megapixels_fits_the_default_budget_unless_its_colour_is_finer(byte chromaFormat, bool fits)
    {
        byte[] heic = [0, 0, 0, 12, .. "ftypheic"u8, 0, 0, 0, 33, .. "meta"u8, 0, 0, 0, 25, .. "hvcC"u8, .. new byte[16], chromaFormat, .. new byte[3 << 20]];
        var header = new ImageHeader(new(4032, 3024), Bands: 3, SampleBytes: 1, HasAlpha: false, IsSideways: false, IsColourManaged: true);

        var needed = MemoryEstimate.Of(new RenderPlan(ImageFile.Read(new(heic)), header, [Shape(320), Shape(2048, format: ImageFormat.Jpeg)]));

        Assert.Equal(fits, needed <= 128 * MiB);
    }

    [Fact]
    public async Task A_small_image_is_not_enlarged_beyond_the_budget() =>
        Assert.Contains("Raise ImageMemory", await RefusalAsync(Reason.TooLarge, Quarters().PngsaveBuffer(), Shape(16_000, format: ImageFormat.Avif, enlarge: true)));

    [Fact]
    public async Task Compressed_metadata_counts_before_it_is_read()
    {
        Renderer = new ImageRenderer(16 * MiB);
        var original = Quarters().PngsaveBuffer();
        byte[] text = [0, 0, 0x20, 0, .. "zTXt"u8, .. new byte[0x2000 + 4]];

        Assert.Contains("less metadata", await RefusalAsync(Reason.TooLarge, [.. original[..33], .. text, .. text, .. original[33..]]));
    }

    [Fact]
    public async Task A_slow_store_holds_only_its_bytes_and_no_processor()
    {
        var (original, stored) = (Quarters().JpegsaveBuffer(), new TaskCompletionSource());
        var size = (await EncodeAsync(original, Shape(100)))[0].Length;

        var waiting = Enumerable.Range(0, Environment.ProcessorCount + 1).Select(_ => StartAsync(original, Shape(100), stored.Task)).ToList();

        await Eventually.True(() => Renderer.BytesInUse == waiting.Count * size);
        stored.SetResult();
        await Task.WhenAll(waiting);
    }

    [Fact]
    public async Task A_small_image_does_not_pass_a_large_one_that_waits_unless_that_is_cancelled()
    {
        var (original, stored) = (Noise(1000, 1000).PngsaveBuffer(compression: 0), new TaskCompletionSource());
        var full = Shape(1000);
        Renderer = new ImageRenderer(MemoryEstimate.Of(new RenderPlan(ImageFile.Read(new(original)), new(new(1000, 1000), 3, 1, false, false, false), [full])) + MiB);
        using var cancellation = new CancellationTokenSource();

        var first = StartAsync(original, full, stored.Task);
        var large = StartAsync(original, full, Task.CompletedTask, cancellation.Token);
        var small = StartAsync(Quarters(20, 20).PngsaveBuffer(), Shape(10), Task.CompletedTask);

        await Eventually.True(() => Renderer.BytesInUse is > 2 * MiB and < 3 * MiB);
        await Task.Delay(200);
        Assert.False(large.IsCompleted || small.IsCompleted);
        await cancellation.CancelAsync();
        await Assert.ThrowsAnyAsync<OperationCanceledException>(() => large);
        await small;
        stored.SetResult();
        await first;
    }

    [Fact]
    public async Task Cancelling_at_any_moment_is_no_fault_of_the_image_and_stores_no_part_of_one()
    {
        var original = Noise(1200, 900).JpegsaveBuffer();
        RenditionShape[] shapes = [Shape(600, format: ImageFormat.Jpeg), Shape(300)];
        var expected = await EncodeAsync(original, shapes);
        for (var milliseconds = 0; milliseconds < 100; milliseconds += 5)
        {
            using var cancellation = new CancellationTokenSource(milliseconds);

            var error = await Record.ExceptionAsync(() => RenderAsync(original, shapes, CompareAsync, cancellationToken: cancellation.Token));

            Assert.True(error is null or OperationCanceledException, error?.ToString());
            Assert.Equal(0, Renderer.BytesInUse);
        }

        Task CompareAsync(int index, ReadOnlyMemory<byte> bytes)
        {
            Assert.Equal(expected[index], bytes.ToArray());
            return Task.CompletedTask;
        }
    }

    [Fact]
    public async Task The_stores_exception_passes_through() =>
        await Assert.ThrowsAsync<IOException>(() => RenderAsync(Quarters().PngsaveBuffer(), [Shape(50), Shape(20)], (_, _) => throw new IOException()));
}

[Collection(typeof(Alone))]
public sealed class ImageAllocationTests : RendererTest
{
    [Theory]
    [InlineData(".jpg")]
    [InlineData(".webp[effort=0]")]
    [InlineData(".tif")]
    public async Task Nothing_goes_to_the_large_object_heap(string format)
    {
        var original = Noise(1000, 800).WriteToBuffer(format);
        RenditionShape[] shapes = [Shape(900), Shape(900, format: ImageFormat.Webp)];

        Assert.Equal(0, await Allocation.OnLargeObjectHeapAsync(() => RenderAsync(original, shapes, (_, _) => Task.CompletedTask)));
    }
}
