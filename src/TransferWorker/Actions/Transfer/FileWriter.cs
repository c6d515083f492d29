using System.Buffers;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using Storage.Common;
using Storage.Core.Buffers;
using Storage.Core.Keys;
using Storage.Core.S3.Multipart;
using TransferWorker.Configuration;
using TransferWorker.Images;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Transfer;

/// <summary>Stores one file as a route describes, with its renditions, from a single reading.</summary>
internal sealed class FileWriter(ObjectSettings settings, IObjectStore store, BlockPool pool, ImageRenderer renderer)
{
    private readonly ObjectPool<FilePlan> _plans = new();

    public IObjectStore Store => store;

    /// <summary>The original's, and then each rendition's.</summary>
    public ObjectLayout[] Layouts { get; } =
    [
        new(settings),
        .. settings.Images.Renditions.Select(rendition => new ObjectLayout(settings with { Key = rendition.Key, ContentType = new TextTemplate(rendition.Shape.MediaType) })),
    ];

    public FilePlan Plan(in TemplateInput input)
    {
        var plan = _plans.Take() ?? new FilePlan(Layouts.Length, _plans);
        for (var i = 0; i < Layouts.Length; i++)
        {
            Layouts[i].Render(plan.Targets[i], input);
            for (var earlier = 0; earlier < i; earlier++)
            {
                if (plan.Targets[i].Key.Span.SequenceEqual(plan.Targets[earlier].Key.Span))
                {
                    throw TransferException.Permanent(Stage.Message, Reason.Collision, $"A rendition would replace another object of this file, at {plan.Targets[i].Key}. Give its Key a folder of its own.");
                }
            }
        }

        return plan;
    }

    /// <summary>With <c>IfExists: skip</c>, notes which objects are there already. If all are, the file need not be read.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<bool> FindsAllAsync(FilePlan plan, CancellationToken cancellationToken)
    {
        var findsAll = true;
        foreach (var target in plan.Targets)
        {
            target.FoundLength = target.Options.IfNotExists ? await store.FindAsync(target.Key, cancellationToken) : null;
            target.Result = target.FoundLength is null ? null : Completion.Skipped;
            findsAll &= target.Result is not null;
        }

        return findsAll;
    }

    public ValueTask<Completion> WriteAsync(FilePlan plan, SourceStream file, CancellationToken cancellationToken) =>
        Layouts.Length == 1 ? StreamAsync(plan.Original, file, cancellationToken) : new(WriteWithRenditionsAsync(plan, file, cancellationToken));

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Completion> StreamAsync(ObjectTarget original, SourceStream file, CancellationToken cancellationToken)
    {
        original.Options.ContentType ??= ContentTypes.Choose(file.ContentType, file.Address.Path);
        original.Options.ContentEncoding = file.ContentEncoding;
        return original.Result ??= await store.UploadAsync(original.Key, file, original.Options, cancellationToken);
    }

    private async Task<Completion> WriteWithRenditionsAsync(FilePlan plan, SourceStream sent, CancellationToken cancellationToken)
    {
        using var decoded = sent.ContentEncoding is { } coding ? new DecodedStream(sent, coding) : null;
        var file = decoded ?? sent;
        if (ImageTypes.Sniff((await file.PeekAsync(plan.Head, cancellationToken)).Span) is not { } type)
        {
            return settings.Images.StoresNonImages
                ? await StreamAsync(plan.Original, file, cancellationToken)
                : throw TransferException.Permanent(Stage.Image, Reason.BadImage, $"{file.Address} is not an image. Set 'NonImages: store' to keep such files, without renditions.");
        }

        plan.Original.Options.ContentType ??= type;
        var largest = LargestImage(sent);
        if (file.ExpectedLength > largest)
        {
            await StreamAsync(plan.Original, file, cancellationToken);
            throw TooLarge(file, largest);
        }

        using var image = await ReadWholeAsync(file, largest, cancellationToken);
        if (plan.Original.FoundLength is { } kept && kept != image.Length)
        {
            throw TransferException.Permanent(Stage.Message, Reason.Collision, $"'IfExists: skip' keeps another file at {plan.Original.Key}, so it gets no renditions of this one. Delete it first.");
        }

        // The source's connection and its turn at the host are free for others while this renders.
        await sent.DisposeAsync();
        var storing = PutOriginalAsync(plan.Original, image.Share(), cancellationToken);
        var rendering = RenderAsync(plan, image.Content, cancellationToken);
        await Task.WhenAll(storing, rendering).ConfigureAwait(ConfigureAwaitOptions.SuppressThrowing);

        // The store's failure goes first: a bad image is no reason to give up an original that a retry could store.
        await storing;
        await rendering;
        return plan.Total;
    }

    private async Task<BlockChain> ReadWholeAsync(SourceStream file, long largest, CancellationToken cancellationToken)
    {
        var image = pool.CreateChain(file.ExpectedLength ?? Math.Min(file.Ceiling ?? largest, largest), expectsToFill: true);
        image.GrowsSingly = file.ExpectedLength is null;
        try
        {
            await image.FillAsync(file, cancellationToken);
            return !image.IsFull || await StreamUpload.ReadPastEndAsync(file, cancellationToken) == 0 ? image : throw TooLarge(file, largest);
        }
        catch
        {
            image.Dispose();
            throw;
        }
    }

    private async Task PutOriginalAsync(ObjectTarget original, BlockChain share, CancellationToken cancellationToken)
    {
        using (share)
        {
            original.Result ??= await store.PutAsync(original.Key, share.Content, original.Options, cancellationToken);
        }
    }

    private async Task RenderAsync(FilePlan plan, ReadOnlySequence<byte> image, CancellationToken cancellationToken)
    {
        var (targets, shapes) = (new List<ObjectTarget>(), new List<RenditionShape>());
        for (var i = 1; i < plan.Targets.Length; i++)
        {
            if (plan.Targets[i].Result is null)
            {
                targets.Add(plan.Targets[i]);
                shapes.Add(settings.Images.Renditions[i - 1].Shape);
            }
        }

        await (shapes.Count > 0 ? renderer.RenderAsync(image, shapes, settings.Images.MaxPixels, PutRenditionAsync, cancellationToken) : Task.CompletedTask);

        async Task PutRenditionAsync(int index, ReadOnlyMemory<byte> bytes)
        {
            var target = targets[index];
            target.Sha256 = SHA256.HashData(bytes.Span);
            target.Result = await store.PutAsync(target.Key, new ReadOnlySequence<byte>(bytes), target.Options, cancellationToken);
        }
    }

    // An upload that does not say how large it may be claims its limit, and so gets only half of its share.
    private long LargestImage(SourceStream file) => Math.Min(pool.Budget / 2, (file.Share?.MaxChainLength ?? long.MaxValue) / (file.Ceiling is null ? 2 : 1));

    private static TransferException TooLarge(SourceStream file, long largest) =>
        TransferException.Permanent(Stage.Image, Reason.TooLarge, $"{file.Address} is over {Quantities.FormatSize(largest)}, and an image is held whole. Raise MemoryBudget, of which that is a fixed part.");
}
