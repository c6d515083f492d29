namespace TransferWorker.Images;

internal readonly record struct Extent(int Width, int Height)
{
    public long Pixels => (long)Width * Height;

    public Extent Turned => new(Height, Width);

    public Extent Times(double scale) => new(Side(Width * scale), Side(Height * scale));

    public Extent Within(Extent other) => new(Math.Min(Width, other.Width), Math.Min(Height, other.Height));

    public override string ToString() => $"{Width}×{Height}";

    private static int Side(double length) => (int)Math.Clamp(Math.Round(length), 1, int.MaxValue);
}

/// <summary>What libvips says of an image before it decodes it. The size is as stored, before any turning.</summary>
internal sealed record ImageHeader(Extent Size, int Bands, int SampleBytes, bool HasAlpha, bool IsSideways, bool IsColourManaged)
{
    public Extent Upright => IsSideways ? Size.Turned : Size;
}
