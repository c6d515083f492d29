using System.Buffers;
using NetVips;
using Storage.Core.Buffers;
using TransferWorker.Images;
using TransferWorker.Model;

namespace TransferWorker.Tests.Images;

/// <summary>A base for tests of the renderer, which gets its originals in blocks, as in the worker.</summary>
public abstract class RendererTest : IDisposable
{
    protected const long MiB = 1 << 20;

    protected static readonly double[] Red = [220, 30, 30], Green = [30, 200, 30], Blue = [30, 30, 220], Yellow = [230, 230, 30];

    private readonly BlockPool _pool = new(128 * MiB);

    private protected ImageRenderer Renderer { get; set; } = new(128 * MiB);

    public void Dispose()
    {
        Assert.Equal(0, Renderer.BytesInUse);
        Renderer.Dispose();
        _pool.Dispose();
        GC.SuppressFinalize(this);
    }

    /// <summary>Red and green above, blue and yellow below.</summary>
    protected static Image Quarters(int width = 400, int height = 200) =>
        Image.Arrayjoin([.. new[] { Red, Green, Blue, Yellow }.Select(colour => Plain(width / 2, height / 2, colour))], across: 2);

    protected static Image Plain(int width, int height, params double[] colour) => AsSrgb(Image.Black(width, height) + colour);

    protected static Image Noise(int width, int height) =>
        AsSrgb(Image.Gaussnoise(width * 3, height, sigma: 60, seed: 1).Bandfold(factor: 3)).CopyMemory();

    protected static void AssertColour(double[] expected, Image image, double across, double down, double tolerance = 12) =>
        Assert.Equal(expected, image.Getpoint((int)(across * (image.Width - 1)), (int)(down * (image.Height - 1))).Take(expected.Length), (one, other) => Math.Abs(one - other) <= tolerance);

    protected static void AssertQuarters(Image image, double tolerance = 12)
    {
        AssertColour(Red, image, 0.2, 0.2, tolerance);
        AssertColour(Green, image, 0.8, 0.2, tolerance);
        AssertColour(Blue, image, 0.2, 0.8, tolerance);
        AssertColour(Yellow, image, 0.8, 0.8, tolerance);
    }

    private protected static RenditionShape Shape(int? width, int? height = null, ImageFormat format = ImageFormat.Png, Fit fit = Fit.Inside, int? quality = null, bool enlarge = false) =>
        new(width, height, fit, format, quality, enlarge);

    private protected async Task RenderAsync(byte[] original, RenditionShape[] shapes, Func<int, ReadOnlyMemory<byte>, Task> store, long maxPixels = 100_000_000, CancellationToken cancellationToken = default)
    {
        using var chain = _pool.CreateChain(original.Length + 1, expectsToFill: true);
        await chain.FillAsync(new MemoryStream(original), CancellationToken.None);
        try
        {
            await Renderer.RenderAsync(chain.Content, shapes, maxPixels, rendition => store(rendition.Index, rendition.Bytes), cancellationToken);
        }
        catch (UndecodableException undecodable)
        {
            throw undecodable.ToFailure();
        }
    }

    private protected async Task<byte[][]> EncodeAsync(byte[] original, params RenditionShape[] shapes)
    {
        var renditions = new byte[shapes.Length][];
        await RenderAsync(original, shapes, (index, bytes) => Task.FromResult(renditions[index] = bytes.ToArray()));
        return renditions;
    }

    private protected async Task<Image> RenderAsync(byte[] original, RenditionShape shape) => Image.NewFromBuffer((await EncodeAsync(original, shape))[0]);

    private protected Task StartAsync(byte[] original, RenditionShape shape, Task stored, CancellationToken cancellationToken = default) =>
        Renderer.RenderAsync(new ReadOnlySequence<byte>(original), [shape], long.MaxValue, _ => stored, cancellationToken);

    private protected async Task<string> RefusalAsync(Reason reason, byte[] original, RenditionShape? shape = null, long maxPixels = 100_000_000)
    {
        var failure = (await Assert.ThrowsAsync<TransferException>(() => RenderAsync(original, [shape ?? Shape(50)], (_, _) => throw new InvalidOperationException("It was stored."), maxPixels))).Failure;
        Assert.Equal((FailureKind.Permanent, Stage.Image, reason), (failure.Kind, failure.Stage, failure.Reason));
        return failure.Detail;
    }

    private static Image AsSrgb(Image image) => image.Cast(Enums.BandFormat.Uchar).Copy(interpretation: Enums.Interpretation.Srgb);
}
