using System.Runtime.CompilerServices;
using Storage.Core.Buffers;
using Storage.Core.S3;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Pipeline;
using TransferWorker.Queues;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions;

/// <summary>What the actions that write objects share: a workspace for each message, with its envelopes taken off.</summary>
internal abstract class MessageAction(RouteSettings route, IObjectStore store, AllowList sources) : IRouteAction
{
    private readonly ObjectPool<Workspace> _workspaces = new();

    protected RouteSettings Route => route;

    protected IObjectStore Store => store;

    protected AllowList Sources => sources;

    protected ObjectLayout Layout { get; } = new(route.Object, route.Destination);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Completion> RunAsync(QueueMessage message, CancellationToken cancellationToken)
    {
        var workspace = _workspaces.Take() ?? new Workspace();
        try
        {
            await OpenAsync(message, workspace.Content, cancellationToken);
            return workspace.Content.Kind == ContentKind.TestEvent ? Completion.Ignored : await StoreAsync(workspace, cancellationToken);
        }
        finally
        {
            workspace.Content.Clear();
            _workspaces.Return(workspace);
        }
    }

    public async Task<IReadOnlyList<string>> PreviewAsync(QueueMessage message, CancellationToken cancellationToken)
    {
        var workspace = new Workspace();
        await OpenAsync(message, workspace.Content, cancellationToken);
        return workspace.Content.Kind == ContentKind.TestEvent ? [] : [.. Preview(workspace)];
    }

    public Task ProbeAsync(CancellationToken cancellationToken)
    {
        var options = new PutOptions();
        ObjectLayout.ApplyFixedOptions(route.Object, options);
        return store.ProbeAsync($"{route.Destination.Prefix}{route.Object.Key.Text.LiteralStart}transfer-worker-probe", options, cancellationToken);
    }

    protected abstract ValueTask<Completion> StoreAsync(Workspace workspace, CancellationToken cancellationToken);

    protected abstract IEnumerable<string> Preview(Workspace workspace);

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected async ValueTask<SourceStream> OpenSourceAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        try
        {
            return await sources.OpenAsync(address, route.MaxSize, cancellationToken);
        }
        catch (TransferException exception) when (exception.Failure is { Kind: FailureKind.Deferred, Reason: not Reason.Busy } && store.SharesServiceWith(address))
        {
            throw new TransferException(exception.Failure with { Kind = FailureKind.Outage });
        }
    }

    private ValueTask OpenAsync(QueueMessage message, MessageContent content, CancellationToken cancellationToken)
    {
        content.Load(message);
        Envelopes.Open(content);
        return content.Kind == ContentKind.Pointer ? new(FollowPointersAsync(content, cancellationToken)) : ValueTask.CompletedTask;
    }

    /// <summary>A payload can have gigabytes, so only as much is read as a message could hold.</summary>
    private async Task FollowPointersAsync(MessageContent content, CancellationToken cancellationToken)
    {
        while (content.Kind == ContentKind.Pointer)
        {
            using var payload = await OpenSourceAsync(SourceAddress.ForS3(content.Pointer), cancellationToken);
            var space = content.ReserveInner((int)Math.Min(payload.ExpectedLength ?? long.MaxValue, QueueMessage.MaxBytes));
            var length = await payload.ReadAtLeastAsync(space, space.Length, throwOnEndOfStream: false, cancellationToken);
            content.Enter(space[..length], isPartial: length == QueueMessage.MaxBytes && length != payload.ExpectedLength);
            Envelopes.Open(content);
        }
    }
}
