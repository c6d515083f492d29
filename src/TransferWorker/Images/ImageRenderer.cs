using System.Buffers;
using TransferWorker.Model;

namespace TransferWorker.Images;

/// <summary>Makes renditions, as many images at once as the processors and ImageMemory allow, in the order they came.</summary>
/// <remarks>It names no type of NetVips, because the first use of one loads libvips.</remarks>
internal sealed class ImageRenderer(long imageMemory) : IDisposable
{
    // A thread costs a thousandth of what an image does, and one that ends takes libvips's per-thread buffers with it.
    private const TaskCreationOptions OwnThread = TaskCreationOptions.LongRunning | TaskCreationOptions.RunContinuationsAsynchronously;

    // Only the image that is next waits for memory, and it holds none meanwhile. So none starves, and none deadlocks.
    private readonly SemaphoreSlim _turn = new(1);
    private readonly SemaphoreSlim _processors = new(Environment.ProcessorCount);
    private readonly ImageBudget _budget = new(imageMemory);
    private Task<bool>? _hasHevc;

    public long Budget => imageMemory;

    public long BytesInUse => _budget.InUse;

    /// <summary>Why a file's format cannot be decoded, if its first bytes show that.</summary>
    public async ValueTask<UndecodableException?> FindMissingDecoderAsync(string type, ReadOnlyMemory<byte> head)
    {
        if (!ImageTypes.HasLoader(type))
        {
            return ImageFailures.UnsupportedType(type);
        }

        if (type == ImageTypes.Tiff && TiffStructure.IsRaw(new TiffDirectory(new ReadOnlySequence<byte>(head))))
        {
            return ImageFailures.RawFormat();
        }

        if (!ImageTypes.NeedsHevc(type))
        {
            return null;
        }

        _hasHevc ??= Task.Factory.StartNew(HevcSupport.Detect, CancellationToken.None, OwnThread, TaskScheduler.Default);
        return await _hasHevc ? null : ImageFailures.NoHevc(type);
    }

    /// <summary>The upright size that an image's header gives. Null if it cannot be read, for whatever reason.</summary>
    public async Task<Extent?> MeasureAsync(ReadOnlySequence<byte> image, CancellationToken cancellationToken)
    {
        await _turn.WaitAsync(cancellationToken);
        try
        {
            using var memory = _budget.NewShare();
            using var job = new RenderJob(ImageFile.Read(image), [], cancellationToken);
            RequireRoomForHeader(job.File);
            await InspectAsync(job, memory, cancellationToken);
            return job.Header!.Upright;
        }
        catch (Exception exception) when (exception is TransferException or UndecodableException)
        {
            return null;
        }
        finally
        {
            _turn.Release();
        }
    }

    /// <summary>Makes every rendition, and then stores one after the other.</summary>
    /// <param name="original">Not read after the task ends, however it ends.</param>
    /// <param name="shapes">The renditions to make.</param>
    /// <param name="maxPixels">The most pixels that the original may have.</param>
    /// <param name="store">Gets each rendition, whose bytes are valid until its task ends.</param>
    /// <param name="cancellationToken">Stops the waiting at once, and the work at its next read or write.</param>
    /// <exception cref="UndecodableException">Its format cannot be decoded.</exception>
    public async Task RenderAsync(
        ReadOnlySequence<byte> original,
        IReadOnlyList<RenditionShape> shapes,
        long maxPixels,
        Func<RenderedImage, Task> store,
        CancellationToken cancellationToken)
    {
        if (shapes.Count == 0)
        {
            return;
        }

        using var memory = _budget.NewShare();
        using var job = new RenderJob(ImageFile.Read(original), shapes, cancellationToken);
        var plan = await AdmitAsync(job, maxPixels, memory, cancellationToken);
        try
        {
            await RunOnOwnThreadAsync(job.Render);
        }
        finally
        {
            _processors.Release();
        }

        for (var index = 0; index < shapes.Count; index++)
        {
            memory.ShrinkTo(job.OutputBytes);
            cancellationToken.ThrowIfCancellationRequested();
            using var output = job.TakeOutput(index);
            await store(new RenderedImage(index, output.Memory, plan.Renditions[index].Size, plan.Header.Upright));
        }
    }

    public void Dispose()
    {
        _turn.Dispose();
        _processors.Dispose();
    }

    private async Task<RenderPlan> AdmitAsync(RenderJob job, long maxPixels, ImageBudget.Share memory, CancellationToken cancellationToken)
    {
        RequireRoomForHeader(job.File);
        await _turn.WaitAsync(cancellationToken);
        try
        {
            await InspectAsync(job, memory, cancellationToken);
            var plan = job.MakePlan(maxPixels);
            var needed = MemoryEstimate.Of(plan);
            if (needed > imageMemory)
            {
                throw ImageFailures.OverBudget(plan, needed, imageMemory);
            }

            await memory.TakeAsync(needed, cancellationToken);
            await _processors.WaitAsync(cancellationToken);
            return plan;
        }
        finally
        {
            _turn.Release();
        }
    }

    private void RequireRoomForHeader(ImageFile file)
    {
        if (file.HeaderBytes > imageMemory)
        {
            throw ImageFailures.HeaderOverBudget(file, imageMemory);
        }
    }

    private static async Task InspectAsync(RenderJob job, ImageBudget.Share memory, CancellationToken cancellationToken)
    {
        await memory.TakeAsync(job.File.HeaderBytes, cancellationToken);
        await RunOnOwnThreadAsync(job.Inspect);
        memory.ShrinkTo(0);
    }

    private static Task RunOnOwnThreadAsync(Action work) => Task.Factory.StartNew(work, CancellationToken.None, OwnThread, TaskScheduler.Default);
}
