using System.Runtime.CompilerServices;
using Storage.Common;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;

namespace TransferWorker.Actions;

/// <summary>What all actions share: a workspace for each message, with its envelopes taken off.</summary>
internal abstract class MessageAction(RouteSettings route, AllowList sources) : IRouteAction
{
    private readonly ObjectPool<Workspace> _workspaces = new();

    protected RouteSettings Route => route;

    protected AllowList Sources => sources;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    public async ValueTask<Completion> RunAsync(QueueMessage message, IWorkContext work, CancellationToken cancellationToken)
    {
        var workspace = _workspaces.Take() ?? new Workspace();
        try
        {
            await OpenAsync(message, workspace.Content, cancellationToken);
            return workspace.Content.Kind == ContentKind.TestEvent ? Completion.Ignored : await StoreAsync(workspace, work, cancellationToken);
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

    public abstract Task ProbeAsync(CancellationToken cancellationToken);

    protected abstract ValueTask<Completion> StoreAsync(Workspace workspace, IWorkContext work, CancellationToken cancellationToken);

    protected abstract IEnumerable<string> Preview(Workspace workspace);

    /// <summary>Whether a source lies in the destination's own service, so that an outage of one is an outage of the other.</summary>
    protected virtual bool SharesServiceWith(SourceAddress source) => false;

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    protected async ValueTask<SourceStream> OpenSourceAsync(SourceAddress address, CancellationToken cancellationToken)
    {
        try
        {
            return await sources.OpenAsync(address, route.MaxSize, cancellationToken);
        }
        catch (TransferException exception) when (exception.Failure is { Kind: FailureKind.Deferred, Reason: not Reason.Busy } && SharesServiceWith(address))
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
