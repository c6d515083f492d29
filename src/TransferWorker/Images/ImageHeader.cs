namespace TransferWorker.Images;

/// <summary>What libvips says of an image before it decodes it. The size is as stored, before any turning.</summary>
internal sealed record ImageHeader(Extent Size, int Bands, int SampleBytes, bool HasAlpha, bool IsSideways, bool IsColourManaged)
{
    public Extent Upright => IsSideways ? Size.Turned : Size;
}
