using TransferWorker.Configuration;
using TransferWorker.Pipeline;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Archive;

/// <summary>Stores the message itself. An S3 event is a message like any other here, a deletion too.</summary>
internal sealed class ArchiveAction(RouteSettings route, IObjectStore store, AllowList sources) : MessageAction(route, store, sources)
{
    protected override ValueTask<Completion> StoreAsync(Workspace workspace, CancellationToken cancellationToken)
    {
        Describe(workspace);
        return workspace.Content.IsPartial
            ? new(StoreLargePayloadAsync(workspace, cancellationToken))
            : Store.PutAsync(workspace.Key, workspace.Content.Body, workspace.Options, cancellationToken);
    }

    protected override IEnumerable<string> Preview(Workspace workspace)
    {
        Describe(workspace);
        yield return Route.Destination.Locate(workspace.Key);
    }

    private void Describe(Workspace workspace)
    {
        var content = workspace.Content;
        foreach (var s3Event in content.Events)
        {
            Layout.RefuseLoop(s3Event.Bucket, s3Event.KeyAs(Route.EventKeys));
        }

        if (content.Body.Length > Route.MaxSize)
        {
            throw SourceStream.TooLarge(Route.MaxSize);
        }

        Layout.Render(workspace, content.Input);
        workspace.Options.ContentType ??= content.IsJson ? "application/json" : "text/plain; charset=utf-8";
    }

    private async Task<Completion> StoreLargePayloadAsync(Workspace workspace, CancellationToken cancellationToken)
    {
        using var payload = await OpenSourceAsync(SourceAddress.ForS3(workspace.Content.Pointer), cancellationToken);
        return await Store.UploadAsync(workspace.Key, payload, workspace.Options, cancellationToken);
    }
}
