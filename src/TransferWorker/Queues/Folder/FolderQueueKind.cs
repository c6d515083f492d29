using Microsoft.Extensions.DependencyInjection;
using TransferWorker.Configuration;
using TransferWorker.Model;

namespace TransferWorker.Queues.Folder;

internal sealed class FolderQueueKind : IQueueKind
{
    public QueueLocation? TryParse(string text, Section section) =>
        Locations.TryParseFolder(text, section) is { } folder ? new FolderQueueLocation(folder) : null;
}

internal sealed record FolderQueueLocation(string Folder) : QueueLocation(Folder)
{
    public override bool IsRemote => false;

    public override string Description => $"the folder {Folder}";

    public override IMessageQueue CreateQueue(IServiceProvider services) => ActivatorUtilities.CreateInstance<FolderQueue>(services, Folder);
}
