using TransferWorker.Messages;

namespace TransferWorker.Actions;

/// <summary>The scratch space that one message needs. It is reused, so that the next one allocates none.</summary>
internal sealed class Workspace
{
    public MessageContent Content { get; } = new();

    public ObjectTarget Target => field ??= new();
}
