using Storage.Core.Keys;
using TransferWorker.Configuration;
using TransferWorker.Messages;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Sources;
using TransferWorker.Sources.Folders;
using TransferWorker.Telemetry;

namespace TransferWorker.Actions;

/// <summary>Finds the files that a message asks for: the one it points at, those an S3 event announces, or all in a folder.</summary>
internal abstract class FileAction(RouteSettings route, AllowList sources, TimeProvider clock) : MessageAction(route, sources)
{
    protected TimeProvider Clock => clock;

    protected abstract ValueTask<Completion> ProcessAsync(FileJob job, IWorkContext work, CancellationToken cancellationToken);

    /// <summary>Says where a file would go.</summary>
    protected abstract string Preview(FileJob job);

    protected virtual void RefuseLoop(string? bucket, string? key)
    {
    }

    protected virtual void RefuseLoop(SourceAddress folder)
    {
    }

    protected sealed override ValueTask<Completion> StoreAsync(Workspace workspace, IWorkContext work, CancellationToken cancellationToken)
    {
        var content = workspace.Content;
        if (content.Kind == ContentKind.S3Events)
        {
            return ProcessEventsAsync(content, work, cancellationToken);
        }

        var job = JobIn(content);
        return job.Address.IsFolder ? new(ProcessFolderAsync(job, work, cancellationToken)) : ProcessAsync(job, work, cancellationToken);
    }

    protected sealed override IEnumerable<string> Preview(Workspace workspace)
    {
        var content = workspace.Content;
        var jobs = content.Kind == ContentKind.S3Events ? content.Events.Select(s3Event => JobIn(content, s3Event, Route.EventKeys)).OfType<FileJob>() : [JobIn(content)];
        return jobs.Select(job => job.Address.IsFolder
            ? $"each file below {job.Address}, such as a/b.jpg -> {Preview(InFolder(job, new FolderScope(job.Address), job.Address with { Path = job.Address.Path + "a/b.jpg" }))}"
            : $"{job.Address} -> {Preview(job)}");
    }

    private static FileJob InFolder(FileJob folder, FolderScope scope, SourceAddress file) => folder with { Address = file, Folder = scope };

    private FileJob JobIn(MessageContent content)
    {
        if (Route.Source.ReadsJson)
        {
            ObjectLayout.RequireJson(content);
        }

        var url = ObjectLayout.RenderText(Route.Source, "Source", content.Input);
        var address = SourceAddress.Parse(url);
        if (address.IsFolder)
        {
            RequireIntendedFolder(url, content);
            RefuseLoop(address);
        }

        return Allowed(new FileJob(content, address, content.Json));
    }

    /// <summary>A file's name that is missing must not turn into all the files beside it.</summary>
    private void RequireIntendedFolder(string url, MessageContent content)
    {
        var empty = Route.Source.Placeholders.FirstOrDefault(placeholder => ObjectLayout.RenderText(new TextTemplate(placeholder.Text), "Source", content.Input).Trim() == "");
        if (empty is not null || !url.TrimEnd().EndsWith('/'))
        {
            throw TransferException.BadMessage($"Source: {(empty is null ? "the URL has no path" : $"{empty.Text} is empty")}, so it names no file. To name a folder, send its path with a slash at the end.");
        }
    }

    /// <summary>Null for an event that asks for nothing.</summary>
    private FileJob? JobIn(MessageContent content, S3Event s3Event, EventKeys keys)
    {
        var key = s3Event.KeyAs(keys);

        // The console's "Create folder" makes an empty object whose key ends in a slash.
        if (!s3Event.AnnouncesObject || (key?.EndsWith('/') == true && !s3Event.HasBytes))
        {
            return null;
        }

        RefuseLoop(s3Event.Bucket, key);
        return s3Event.Bucket is null || key is null or "" ? throw TransferException.BadMessage("A record of the S3 event names no bucket or no key.")
            : Route.Files.Takes(key) ? Allowed(new FileJob(content, SourceAddress.ForS3(new S3Location(s3Event.Bucket, key, s3Event.VersionId)), s3Event.Json))
            : null;
    }

    // Before anything else, so that a refused source is reported as that.
    private FileJob Allowed(FileJob job)
    {
        Sources.Find(job.Address);
        return job;
    }

    /// <summary>One record that fails does not keep the others from being stored.</summary>
    private async ValueTask<Completion> ProcessEventsAsync(MessageContent content, IWorkContext work, CancellationToken cancellationToken)
    {
        var total = Completion.Ignored;
        Failure? deciding = null;
        foreach (var s3Event in content.Events)
        {
            try
            {
                total = total.Add(await ProcessEventAsync(content, s3Event, work, cancellationToken));
            }
            catch (TransferException exception) when (exception.Failure.Kind != FailureKind.Outage)
            {
                deciding = exception.Failure.Outranks(deciding) ? exception.Failure : deciding;
            }
        }

        return deciding is null ? total : throw new TransferException(deciding);
    }

    private async ValueTask<Completion> ProcessEventAsync(MessageContent content, S3Event s3Event, IWorkContext work, CancellationToken cancellationToken)
    {
        try
        {
            return JobIn(content, s3Event, Route.EventKeys) is { } job ? await ProcessAsync(job, work, cancellationToken) : Completion.Ignored;
        }
        catch (TransferException exception) when (
            exception.Failure is { Stage: Stage.Source, Reason: Reason.NotFound or Reason.Forbidden or Reason.NotAllowed }
            && s3Event.IsFromEventBridge && Route.EventKeys == EventKeys.Auto && s3Event.KeyAs(EventKeys.Auto) != s3Event.RawKey
            && JobIn(content, s3Event, EventKeys.Raw) is { } raw)
        {
            return await ProcessAsync(raw, work, cancellationToken);
        }
    }

    private async Task<Completion> ProcessFolderAsync(FileJob job, IWorkContext work, CancellationToken cancellationToken)
    {
        var (source, scope) = (Sources.Find(job.Address), new FolderScope(job.Address));
        var walk = new TreeWalk((IFolderSource)source.Reader, job.Address, Route.Files, link => work.Log.LinkSkipped(Route.Name, link.ToString()));
        using var run = new FolderRun(work, source.Settings.MaxConcurrency, clock, cancellationToken)
        {
            Process = (file, stop) => ProcessAsync(Allowed(InFolder(job, scope, file)), work, stop),
            Report = (file, failure) => work.Log.FileFailed(Route.Name, job.Content.Message.Id, file.ToString(), failure.Label, failure.Detail),
        };
        var completion = await run.RunAsync(job.Address, walk.FindAsync);
        if (completion.Outcome == Outcome.Ignored)
        {
            work.Log.NothingInFolder(Route.Name, job.Address.ToString());
        }

        return completion;
    }
}
