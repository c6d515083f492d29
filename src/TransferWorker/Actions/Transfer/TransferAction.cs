using System.Runtime.CompilerServices;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Pipeline;
using TransferWorker.Sources;
using TransferWorker.Stores;

namespace TransferWorker.Actions.Transfer;

/// <summary>Stores the file that a message points at, or each file that an S3 event announces.</summary>
internal sealed class TransferAction(RouteSettings route, IObjectStore store, AllowList sources) : MessageAction(route, store, sources)
{
    protected override ValueTask<Completion> StoreAsync(Workspace workspace, CancellationToken cancellationToken) =>
        workspace.Content.Kind == ContentKind.S3Events
            ? TransferEventsAsync(workspace, cancellationToken)
            : TransferAsync(workspace, AddressIn(workspace.Content), workspace.Content.Json, cancellationToken);

    protected override IEnumerable<string> Preview(Workspace workspace)
    {
        var content = workspace.Content;
        var files = content.Kind == ContentKind.S3Events
            ? content.Events.Select(s3Event => (Address: AddressIn(s3Event, Route.EventKeys), s3Event.Json))
            : [(AddressIn(content), content.Json)];
        foreach (var (address, json) in files.Where(file => file.Address is not null))
        {
            Describe(workspace, address!, json);
            yield return $"{address} -> {Route.Destination.Locate(workspace.Key)}";
        }
    }

    private SourceAddress AddressIn(MessageContent content)
    {
        if (Route.Source.ReadsJson)
        {
            ObjectLayout.RequireJson(content);
        }

        return SourceAddress.Parse(ObjectLayout.RenderText(Route.Source, "Source", content.Input));
    }

    /// <summary>Null for an event that asks for nothing.</summary>
    private SourceAddress? AddressIn(S3Event s3Event, EventKeys keys)
    {
        var key = s3Event.KeyAs(keys);

        // The console's "Create folder" makes an empty object whose key ends in a slash.
        if (!s3Event.AnnouncesObject || key?.EndsWith('/') == true)
        {
            return null;
        }

        Layout.RefuseLoop(s3Event.Bucket, key);
        return s3Event.Bucket is not null && key is not null
            ? SourceAddress.ForS3(new S3Location(s3Event.Bucket, key, s3Event.VersionId))
            : throw Failure.BadMessage("A record of the S3 event names no bucket or no key.");
    }

    private void Describe(Workspace workspace, SourceAddress address, ReadOnlyMemory<byte> json)
    {
        // Before anything else, so that a refused source is reported as that.
        Sources.Find(address);
        Layout.Render(workspace, workspace.Content.Input with { Json = json.Span, Path = address.Path });
    }

    /// <summary>One record that fails does not keep the others from being stored.</summary>
    private async ValueTask<Completion> TransferEventsAsync(Workspace workspace, CancellationToken cancellationToken)
    {
        var total = Completion.Ignored;
        Failure? worst = null;
        foreach (var s3Event in workspace.Content.Events)
        {
            try
            {
                total = total.And(await TransferEventAsync(workspace, s3Event, cancellationToken));
            }
            catch (TransferException exception) when (exception.Failure.Kind != FailureKind.Outage)
            {
                // While a retry could still store a record, the message must not be dead-lettered.
                worst = worst is null or { Kind: FailureKind.Permanent } ? exception.Failure : worst;
            }
        }

        return worst is null ? total : throw new TransferException(worst);
    }

    private async ValueTask<Completion> TransferEventAsync(Workspace workspace, S3Event s3Event, CancellationToken cancellationToken)
    {
        if (AddressIn(s3Event, Route.EventKeys) is not { } address)
        {
            return Completion.Ignored;
        }

        try
        {
            return await TransferAsync(workspace, address, s3Event.Json, cancellationToken);
        }
        catch (TransferException exception) when (
            exception.Failure is { Stage: Stage.Source, Reason: Reason.NotFound or Reason.Forbidden or Reason.NotAllowed }
            && s3Event.IsFromEventBridge && Route.EventKeys == EventKeys.Auto && address.Path != s3Event.RawKey
            && AddressIn(s3Event, EventKeys.Raw) is { } raw)
        {
            return await TransferAsync(workspace, raw, s3Event.Json, cancellationToken);
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    private async ValueTask<Completion> TransferAsync(Workspace workspace, SourceAddress address, ReadOnlyMemory<byte> json, CancellationToken cancellationToken)
    {
        Describe(workspace, address, json);
        var options = workspace.Options;
        if (options.IfNotExists && await Store.ExistsAsync(workspace.Key, cancellationToken))
        {
            return Completion.Skipped;
        }

        using var file = await OpenSourceAsync(address, cancellationToken);
        options.ContentType ??= ContentTypes.Choose(file.ContentType, address.Path);
        options.ContentEncoding = file.ContentEncoding;
        return await Store.UploadAsync(workspace.Key, file, options, cancellationToken);
    }
}
