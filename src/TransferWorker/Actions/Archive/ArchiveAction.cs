using System.Buffers;
using TransferWorker.Configuration;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Archive;

/// <summary>Stores the message itself. An S3 event is a message like any other here, a deletion too.</summary>
internal sealed class ArchiveAction(RouteSettings route, IObjectStore store, AllowList sources) : MessageAction(route, sources)
{
    private readonly ObjectLayout _layout = new((ObjectSettings)route.Output);

    public override Task ProbeAsync(CancellationToken cancellationToken) => _layout.ProbeAsync(store, cancellationToken);

    protected override ValueTask<Completion> StoreAsync(Workspace workspace, IWorkContext work, CancellationToken cancellationToken)
    {
        Describe(workspace);
        return workspace.Content.IsPartial
            ? new(StoreLargePayloadAsync(workspace, cancellationToken))
            : store.PutAsync(workspace.Target.Key, new ReadOnlySequence<byte>(workspace.Content.Body), workspace.Target.Options, cancellationToken);
    }

    protected override IEnumerable<string> Preview(Workspace workspace)
    {
        Describe(workspace);
        yield return _layout.Destination.Locate(workspace.Target.Key);
    }

    protected override bool SharesServiceWith(SourceAddress source) => store.SharesServiceWith(source);

    private void Describe(Workspace workspace)
    {
        var content = workspace.Content;
        foreach (var s3Event in content.Events)
        {
            _layout.RefuseLoop(s3Event.Bucket, s3Event.KeyAs(Route.EventKeys));
        }

        if (content.Body.Length > Route.MaxSize)
        {
            throw TransferException.TooLarge(Route.MaxSize);
        }

        if (_layout.ReadsJson)
        {
            ObjectLayout.RequireJson(content);
        }

        _layout.Render(workspace.Target, content.Input);
        workspace.Target.Options.ContentType ??= content.IsJson ? "application/json" : "text/plain; charset=utf-8";
    }

    private async Task<Completion> StoreLargePayloadAsync(Workspace workspace, CancellationToken cancellationToken)
    {
        using var payload = await OpenSourceAsync(SourceAddress.ForS3(workspace.Content.Pointer), cancellationToken);
        return await store.UploadAsync(workspace.Target.Key, payload, workspace.Target.Options, cancellationToken);
    }
}
