using System.Runtime.CompilerServices;
using TransferWorker.Model;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Transfer;

/// <summary>Stores one file as a route describes, with its renditions, from a single reading.</summary>
internal sealed class FileSink(
    Destination destination,
    IObjectStore store,
    FilePlanner planner,
    ContentInspector inspector,
    OriginalWriter originals,
    ImageWriter? images,
    MeasuringWriter? measuring,
    StoredFactsReader? storedFacts,
    SharedKeyWatch sharedKeys) : ISink
{
    public FilePlanner Planner => planner;

    public IObjectStore Store => store;

    public bool MakesRenditions => images is not null;

    public bool HasAcceptRule => inspector.HasRule;

    public OutputArea Area { get; } = new(destination, store, planner.KeyStarts);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        // Only the source knows the name that it serves, so such keys must wait for it.
        using var opened = planner.ReadsServedName ? await item.OpenAsync(cancellationToken) : null;
        using var plan = Plan(item with { ServedName = (opened as INamedFile)?.GetServedName() });
        try
        {
            plan.WantsDimensions = receipt.Objects is not null;
            sharedKeys.Record(plan.Targets[0], item.Address!);
            await SkipExistingAsync(plan, cancellationToken);
            try
            {
                if (!plan.IsComplete)
                {
                    using var file = opened ?? await item.OpenAsync(cancellationToken);
                    await WriteFileAsync(plan, file, cancellationToken);
                }
            }
            catch (TransferException exception) when (exception.Failure.Kind == FailureKind.Permanent)
            {
                // The event of a failure lists what is there, too.
                await ReadStoredFactsAsync(plan, receipt, cancellationToken);
                throw;
            }

            await ReadStoredFactsAsync(plan, receipt, cancellationToken);
            receipt.Add(plan.Total);
        }
        catch (TransferException exception) when (planner.HasSecretKeys)
        {
            throw new TransferException(plan.HideKeysIn(exception.Failure));
        }
        finally
        {
            // An original may be stored though its rendition fails.
            plan.ListObjectsIn(receipt);
        }
    }

    public string Describe(in Item item)
    {
        using var plan = Plan(item);
        return string.Join(", ", plan.Targets.Select(target => destination.Locate(target.Key.Span)));
    }

    public Task ProbeAsync(CancellationToken cancellationToken)
    {
        var (key, options) = planner.First.RenderProbe();
        return store.ProbeAsync(key, options, cancellationToken);
    }

    private FilePlan Plan(in Item item)
    {
        var plan = planner.Plan(item);
        foreach (var target in plan.Targets)
        {
            Area.RefuseOverwrite(item.Address!, target);
        }

        return plan;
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

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask WriteFileAsync(FilePlan plan, SourceStream file, CancellationToken cancellationToken)
    {
        using var inspected = inspector.Applies(file, plan.OriginalKey.Span) ? new PeekableStream(file, leaveOpen: false) : null;
        if (inspected is not null)
        {
            await inspector.InspectAsync(inspected, plan, cancellationToken);
        }

        if (images is not null)
        {
            await images.WriteAsync(plan, inspected ?? file, cancellationToken);
        }
        else if (measuring is not null && plan.WantsDimensions)
        {
            await measuring.WriteAsync(plan, inspected ?? file, cancellationToken);
        }
        else
        {
            await originals.StreamAsync(plan.Original, inspected ?? file, cancellationToken);
        }
    }

    private Task ReadStoredFactsAsync(FilePlan plan, Receipt receipt, CancellationToken cancellationToken) =>
        storedFacts is null || receipt.Objects is null ? Task.CompletedTask : storedFacts.ReadAsync(plan, cancellationToken);
}
