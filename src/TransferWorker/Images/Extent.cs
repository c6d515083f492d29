namespace TransferWorker.Images;

/// <summary>A width and a height, in pixels.</summary>
internal readonly record struct Extent(int Width, int Height)
{
    public long Pixels => (long)Width * Height;

    public Extent Turned => new(Height, Width);

    public Extent Times(double scale) => new(Side(Width * scale), Side(Height * scale));

    public Extent Within(Extent other) => new(Math.Min(Width, other.Width), Math.Min(Height, other.Height));

    public override string ToString() => $"{Width}×{Height}";

    private static int Side(double length) => (int)Math.Clamp(Math.Round(length), 1, int.MaxValue);
}
