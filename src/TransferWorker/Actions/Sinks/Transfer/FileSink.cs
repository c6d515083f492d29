using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Stores one file as a route describes, with its renditions, from a single reading.</summary>
internal sealed class FileSink(
    Destination destination, IObjectStore store, FilePlanner planner, OriginalWriter originals, ImageWriter? images)
    : ISink
{
    public FilePlanner Planner => planner;

    public IObjectStore Store => store;

    public bool MakesRenditions => images is not null;

    public OutputArea Area { get; } = new(destination, store, planner.KeyStarts);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        using var plan = planner.Plan(item);
        try
        {
            await SkipExistingAsync(plan, cancellationToken);
            if (!plan.IsComplete)
            {
                using var file = await item.OpenAsync(cancellationToken);
                await (images is null ? originals.StreamAsync(plan.Original, file, cancellationToken) : images.WriteAsync(plan, file, cancellationToken));
            }

            receipt.Add(plan.Total);
        }
        finally
        {
            // An original may be stored though its rendition fails.
            plan.ListObjectsIn(receipt);
        }
    }

    public string Describe(in Item item)
    {
        using var plan = planner.Plan(item);
        return string.Join(", ", plan.Targets.Select(target => destination.Locate(target.Key.Span)));
    }

    public Task ProbeAsync(CancellationToken cancellationToken)
    {
        var (key, options) = planner.Original.RenderProbe();
        return store.ProbeAsync(key, options, cancellationToken);
    }

    /// <summary>With <c>IfExists: skip</c>, marks the objects that are there already. If all are, the file need not be read.</summary>
    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask SkipExistingAsync(FilePlan plan, CancellationToken cancellationToken)
    {
        foreach (var target in plan.Targets)
        {
            if (target.Options.IfNotExists && await store.FindAsync(target.Key, cancellationToken) is { } length)
            {
                target.ExistingLength = length;
                target.Result = Completion.Skipped;
            }
        }
    }
}
