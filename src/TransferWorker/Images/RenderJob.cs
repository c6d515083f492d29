using TransferWorker.Platform;

namespace TransferWorker.Images;

/// <summary>One image on its way through libvips. <see cref="Inspect"/> and <see cref="Render"/> block.</summary>
internal sealed class RenderJob(ImageFile file, IReadOnlyList<RenditionShape> shapes, CancellationToken cancellationToken) : IDisposable
{
    private readonly NativeBuffer?[] _outputs = new NativeBuffer?[shapes.Count];
    private ImageHeader? _header;
    private RenderPlan? _plan;

    public ImageFile File => file;

    /// <summary>Null before <see cref="Inspect"/>.</summary>
    public ImageHeader? Header => _header;

    /// <summary>The size of the renditions that have not been taken.</summary>
    public long OutputBytes
    {
        get
        {
            var bytes = 0L;
            foreach (var output in _outputs)
            {
                bytes += output?.Length ?? 0;
            }

            return bytes;
        }
    }

    public void Inspect()
    {
        Libvips.Load();
        _header = Decoder.ReadHeader(file, cancellationToken);
    }

    public RenderPlan MakePlan(long maxPixels)
    {
        if (_header!.Size.Pixels > maxPixels)
        {
            throw ImageFailures.TooManyPixels(_header.Size, maxPixels);
        }

        _plan = new RenderPlan(file, _header, shapes);
        return _plan;
    }

    public void Render()
    {
        try
        {
            using var master = Decoder.ReadMaster(_plan!, cancellationToken);
            for (var index = 0; index < _outputs.Length; index++)
            {
                Malloc.ReturnFreePages();

                // Stored before it is written, so that Dispose frees it if the encoder fails.
                var output = new NativeBuffer();
                _outputs[index] = output;
                Encoder.Write(master, _plan!.Renditions[index], output, cancellationToken);
            }
        }
        finally
        {
            Malloc.ReturnFreePages();
        }
    }

    public NativeBuffer TakeOutput(int index) => Interlocked.Exchange(ref _outputs[index], null)!;

    public void Dispose()
    {
        foreach (IDisposable? output in _outputs)
        {
            output?.Dispose();
        }
    }
}
