using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Archive;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Platform;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Stores many messages as one object of JSON Lines.</summary>
[SuppressMessage("Design", "CA1001", Justification = "A semaphore whose wait handle is never used holds nothing to release.")]
internal sealed class BatchSink(
    ObjectSettings settings,
    ListField? list,
    MessagePlanner planner,
    IObjectStore store,
    LineEncoders encoders,
    BlockPool pool,
    WorkerLimits limits) : IBatchSink
{
    private readonly ObjectPool<Workspace> _workspaces = new();
    private readonly ObjectPool<ListLineMaker> _listMakers = new();

    // A long list's plan is outside the budget, and making it takes only a processor.
    private readonly SemaphoreSlim _listTurns = new(2);
    private readonly Partitions _partitions = new(settings);
    private readonly Codec _codec = Codecs.OfName(settings.Key.ToString());

    public BatchLimits Limits => settings.Batch!.Limits with { MaxSize = Math.Min(settings.Batch.Limits.MaxSize, MaxWritableSize) };

    public long MemoryBudget => limits.BatchBudgetOfRoute;

    /// <summary>An object is made whole in the pool, since its name depends on all of it.</summary>
    private long MaxWritableSize => Codecs.GetLargestInput(pool.MaxChainLength);

    public ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken) => list is null
        ? WriteLineAsync(item, receipt.Row!, cancellationToken)
        : WriteListAsync(item, list, receipt.Row!, cancellationToken);

    public async Task<WrittenObject> WriteBatchAsync(
        string partition, IEnumerable<Row> rows, long size, BufferOwner owner, CancellationToken cancellationToken)
    {
        // All its room is reserved first, so that no encoder is held while waiting for the pool.
        using var content = pool.CreateChain(Codecs.GetLargestOutput(size), expectsToFill: true);
        content.Owner = owner;
        await content.MakeRoomAsync(cancellationToken);
        var hash = await encoders.EncodeAsync(rows, _codec, content, cancellationToken);

        var (key, options) = _partitions.Restore(partition);
        options.ContentType ??= Codecs.GetContentType(_codec);
        try
        {
            var name = BatchKey.WithHash(key, hash);
            var result = await store.PutAsync(name.AsMemory(), content.Content, options, cancellationToken);
            return new WrittenObject(name, result) { Size = content.Length, ContentType = options.ContentType };
        }
        catch (TransferException refused)
        {
            throw new TransferException(refused.Failure with { Detail = $"{BatchKey.Show(key)}: {refused.Failure.Detail}" });
        }
    }

    public string Describe(in Item item)
    {
        var workspace = CreateWorkspace();
        planner.Render(workspace.Target, item);
        workspace.Rows.Classify(item.Message);
        return $"a line of {settings.Destination.Locate(BatchKey.Show(workspace.Target.Key.ToString()))}";
    }

    public Task ProbeAsync(CancellationToken cancellationToken)
    {
        var (key, options) = planner.Layout.RenderProbe();
        return store.ProbeAsync(key, options, cancellationToken);
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask WriteLineAsync(Item item, IRowDraft draft, CancellationToken cancellationToken)
    {
        var workspace = _workspaces.Take() ?? CreateWorkspace();
        try
        {
            planner.Render(workspace.Target, item);
            var (length, bodyAt) = await workspace.Rows.WriteAsync(item, draft, cancellationToken);
            draft.Commit(_partitions.Identify(workspace.Target), length, bodyAt);
        }
        finally
        {
            _workspaces.Return(workspace);
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    private async ValueTask WriteListAsync(Item message, ListField field, IRowDraft draft, CancellationToken cancellationToken)
    {
        await _listTurns.WaitAsync(cancellationToken);
        var lines = _listMakers.Take() ?? new ListLineMaker(planner, _partitions, settings.Batch!.Line, Limits, MemoryBudget);
        try
        {
            await lines.WriteAsync(message, field.Read(message.Message), draft, cancellationToken);
        }
        finally
        {
            _listMakers.Return(lines);
            _listTurns.Release();
        }
    }

    private Workspace CreateWorkspace() => new(new ObjectTarget(), new RowMaker(settings.Batch!.Line, MaxWritableSize - 2));

    private sealed record Workspace(ObjectTarget Target, RowMaker Rows);
}
