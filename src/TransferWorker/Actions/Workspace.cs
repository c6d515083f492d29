using Storage.Core.Keys;
using Storage.Core.S3;
using TransferWorker.Messages;

namespace TransferWorker.Actions;

/// <summary>The scratch space that one message needs. It is reused, so that the next one allocates none.</summary>
internal sealed class Workspace
{
    public MessageContent Content { get; } = new();

    public char[] KeyBuffer { get; } = new char[KeyTemplate.MaxKeyLength];

    /// <summary>The key of the object about to be written, its destination's prefix included.</summary>
    public ReadOnlyMemory<char> Key { get; set; }

    public PutOptions Options { get; } = new() { Metadata = [], Tags = [] };
}
