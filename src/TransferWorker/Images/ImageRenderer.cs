using System.Buffers;

namespace TransferWorker.Images;

/// <summary>Makes renditions, as many images at once as the processors and ImageMemory allow, in the order they came.</summary>
/// <remarks>It names no type of NetVips, because the first use of one loads libvips.</remarks>
internal sealed class ImageRenderer(long imageMemory) : IDisposable
{
    // Only the image that is next waits for memory, and it holds none meanwhile. So none starves, and none deadlocks.
    private readonly SemaphoreSlim _turn = new(1);
    private readonly SemaphoreSlim _processors = new(Environment.ProcessorCount);
    private readonly ImageBudget _budget = new(imageMemory);

    public long Budget => imageMemory;

    public long BytesInUse => _budget.InUse;

    /// <summary>Makes every rendition, and then stores one after the other.</summary>
    /// <param name="original">Not read after the task ends, however it ends.</param>
    /// <param name="shapes">The renditions to make.</param>
    /// <param name="maxPixels">The most pixels that the original may have.</param>
    /// <param name="store">Gets a shape's index and its bytes, which are valid until its task ends.</param>
    /// <param name="cancellationToken">Stops the waiting at once, and the work at its next read or write.</param>
    public async Task RenderAsync(
        ReadOnlySequence<byte> original,
        IReadOnlyList<RenditionShape> shapes,
        long maxPixels,
        Func<int, ReadOnlyMemory<byte>, Task> store,
        CancellationToken cancellationToken)
    {
        if (shapes.Count == 0)
        {
            return;
        }

        using var memory = _budget.NewShare();
        using var job = new RenderJob(ImageFile.Read(original), shapes, cancellationToken);
        await AdmitAsync(job, maxPixels, memory, cancellationToken);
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
            await store(index, output.Memory);
        }
    }

    public void Dispose()
    {
        _turn.Dispose();
        _processors.Dispose();
    }

    private async Task AdmitAsync(RenderJob job, long maxPixels, ImageBudget.Share memory, CancellationToken cancellationToken)
    {
        if (job.File.HeaderBytes > imageMemory)
        {
            throw ImageFailures.HeaderOverBudget(job.File, imageMemory);
        }

        await _turn.WaitAsync(cancellationToken);
        try
        {
            await memory.TakeAsync(job.File.HeaderBytes, cancellationToken);
            await RunOnOwnThreadAsync(job.Inspect);
            memory.ShrinkTo(0);

            var plan = job.MakePlan(maxPixels);
            var needed = MemoryEstimate.Of(plan);
            if (needed > imageMemory)
            {
                throw ImageFailures.OverBudget(plan, needed, imageMemory);
            }

            await memory.TakeAsync(needed, cancellationToken);
            await _processors.WaitAsync(cancellationToken);
        }
        finally
        {
            _turn.Release();
        }
    }

    // A thread costs a thousandth of what an image does, and one that ends takes libvips's per-thread buffers with it.
    private static Task RunOnOwnThreadAsync(Action work) => Task.Factory.StartNew(
        work,
        CancellationToken.None,
        TaskCreationOptions.LongRunning | TaskCreationOptions.RunContinuationsAsynchronously,
        TaskScheduler.Default);
}
