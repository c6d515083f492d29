using Microsoft.Extensions.Logging;
using TransferWorker.Actions.Archive;
using TransferWorker.Actions.Index;
using TransferWorker.Actions.Index.Bulk;
using TransferWorker.Actions.Transfer;
using TransferWorker.Configuration;
using TransferWorker.Gateway;
using TransferWorker.Model;
using TransferWorker.Pipeline;
using TransferWorker.Queues.Folder;
using TransferWorker.Queues.Sqs;
using TransferWorker.Sources;
using TransferWorker.Sources.Files;
using TransferWorker.Sources.Http;
using TransferWorker.Sources.Remote;
using TransferWorker.Sources.S3;
using TransferWorker.Sources.Sftp;
using TransferWorker.Sources.Smb;
using TransferWorker.Stores;

namespace TransferWorker.Hosting;

internal sealed record ActionKind(string Name, bool ReadsFiles, Func<Section, QueueLocation?, OutputSettings?> ReadOutput, Func<RouteSettings, Components, IRouteAction> Create);

/// <summary>The one place that knows each action, source, store and queue by name.</summary>
internal static class Registry
{
    public static readonly ActionKind[] Actions =
    [
        new("archive", ReadsFiles: false, ObjectSettings.ReadForMessages, (route, shared) => new ArchiveAction(route, CreateStore((ObjectSettings)route.Output, shared), shared.Sources)),
        new("transfer", ReadsFiles: true, ObjectSettings.ReadForFiles, (route, shared) => new TransferAction(route, CreateWriter((ObjectSettings)route.Output, shared), shared.Sources, shared.Clock)),
        new("index", ReadsFiles: true, IndexSettings.Read, (route, shared) => new IndexAction(route, CreateCluster(route, shared), shared.Pool, shared.Sources, shared.Clock)),
    ];

    public static ISource CreateSource(SourceSettings source, AllowList allowList, Components shared) => source.Prefix.Scheme switch
    {
        "s3" => new S3Source(source, shared.S3, shared.Clock),
        "file" => new FileSource(source, shared.Clock),
        "sftp" => new RemoteSource(source, SftpConnection.LoginFor(source), shared.Settings.PartSize, shared.Clock),
        "smb" => new RemoteSource(source, SmbConnection.LoginFor(source), shared.Settings.PartSize, shared.Clock),
        _ => new HttpSource(source, allowList, shared.Clock),
    };

    public static IObjectStore CreateStore(ObjectSettings output, Components shared) => output.Destination switch
    {
        { Bucket: { } bucket } => new S3Store(shared.S3, bucket, shared.Settings.PartSize),
        var destination => new FolderStore(destination.Folder!, shared.Pool),
    };

    public static FileWriter CreateWriter(ObjectSettings output, Components shared) => new(output, CreateStore(output, shared), shared.Pool, shared.Images);

    public static SearchCluster CreateCluster(RouteSettings route, Components shared) => new((IndexSettings)route.Output, shared.S3.Credentials, shared.S3.Region, shared.Clock);

    public static IStoredFiles CreateStoredFiles(Destination destination, Components shared) => destination switch
    {
        { Bucket: { } bucket } => new S3Files(shared.S3.For(bucket), bucket),
        _ => new FolderFiles(destination.Folder!, new FolderStore(destination.Folder!, shared.Pool)),
    };

    public static IMessageQueue CreateQueue(QueueLocation queue, Components shared, ILogger log) => queue switch
    {
        { Url: { } url } => new SqsQueue(shared.Settings.Aws.CreateSqsClient(url), url),
        _ => new FolderQueue(queue.Folder!, shared.Clock, log),
    };
}
