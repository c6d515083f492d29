using TransferWorker.Actions;
using TransferWorker.Actions.Sinks;
using TransferWorker.Actions.Sinks.Archive;
using TransferWorker.Actions.Sinks.Index;
using TransferWorker.Actions.Sinks.Transfer;
using TransferWorker.Actions.Sinks.Webhook;
using TransferWorker.Queues;
using TransferWorker.Queues.Folder;
using TransferWorker.Queues.Sqs;
using TransferWorker.Sources;
using TransferWorker.Sources.Files;
using TransferWorker.Sources.Http;
using TransferWorker.Sources.S3;
using TransferWorker.Sources.Sftp;
using TransferWorker.Sources.Smb;
using TransferWorker.Stores;
using TransferWorker.Stores.Folder;
using TransferWorker.Stores.S3;

namespace TransferWorker.Hosting;

/// <summary>The kinds of source, store, queue and action that a config may name. Each keeps all else in its own folder.</summary>
internal sealed record Features(
    IReadOnlyList<ISourceKind> Sources,
    IReadOnlyList<IStoreKind> Stores,
    IReadOnlyList<IQueueKind> Queues,
    IReadOnlyList<IActionKind> Actions)
{
    public static Features BuiltIn { get; } = new(
        Sources: [new HttpSourceKind(), new S3SourceKind(), new FileSourceKind(), new SftpSourceKind(), new SmbSourceKind()],
        Stores: [new S3StoreKind(), new FolderStoreKind()],
        Queues: [new SqsQueueKind(), new FolderQueueKind()],
        Actions: [new ArchiveAction(), new TransferAction(), new IndexAction(), new WebhookAction(), new DropAction()]);
}
