using System.Runtime.CompilerServices;
using Storage.Common;
using Storage.Core.Buffers;
using TransferWorker.Actions.Sinks.Archive;
using TransferWorker.Actions.Sinks.Objects;
using TransferWorker.Model;
using TransferWorker.Platform;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Sinks.Batches;

/// <summary>Stores many messages as one object of JSON Lines.</summary>
internal sealed class BatchSink(
    ObjectSettings settings, MessagePlanner planner, IObjectStore store, LineEncoders encoders, BlockPool pool, WorkerLimits limits)
    : IBatchSink
{
    private readonly ObjectPool<Workspace> _workspaces = new();
    private readonly Partitions _partitions = new(settings);
    private readonly Codec _codec = Codecs.OfName(settings.Key.ToString());

    public BatchLimits Limits => settings.Batch!.Limits with { MaxSize = Math.Min(settings.Batch.Limits.MaxSize, MaxWritableSize) };

    public long MemoryBudget => limits.BatchBudgetOfRoute;

    /// <summary>An object is made whole in the pool, since its name depends on all of it.</summary>
    private long MaxWritableSize => Codecs.GetLargestInput(pool.MaxChainLength);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder))]
    public async ValueTask WriteAsync(Item item, Receipt receipt, CancellationToken cancellationToken)
    {
        var workspace = _workspaces.Take() ?? CreateWorkspace();
        try
        {
            planner.Render(workspace.Target, item);
            var (length, bodyAt) = await workspace.Rows.WriteAsync(item, receipt.Row!, cancellationToken);
            receipt.Row!.Commit(_partitions.Identify(workspace.Target), length, bodyAt);
        }
        finally
        {
            _workspaces.Return(workspace);
        }
    }

    public async Task<Completion> WriteBatchAsync(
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
            return await store.PutAsync(BatchKey.WithHash(key, hash).AsMemory(), content.Content, options, cancellationToken);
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

    private Workspace CreateWorkspace() => new(new ObjectTarget(), new RowMaker(settings.Batch!.Line, MaxWritableSize - 2));

    private sealed record Workspace(ObjectTarget Target, RowMaker Rows);
}
