using Storage.Core.Keys;
using TransferWorker.Messages;
using TransferWorker.Model;

namespace TransferWorker.Actions;

/// <summary>One file that a message asks for.</summary>
/// <param name="Content">The message.</param>
/// <param name="Address">The file.</param>
/// <param name="Json">What templates read: the message, or its record for this file.</param>
internal readonly record struct FileJob(MessageContent Content, SourceAddress Address, ReadOnlyMemory<byte> Json)
{
    /// <summary>Set for a file that was found in a folder.</summary>
    public FolderScope? Folder { get; init; }

    public TemplateInput Input => Content.Input with
    {
        Json = Json.Span,
        Path = Address.Path,
        RelativePath = Folder is null ? default : Address.Path.AsSpan(Folder.Address.Path.Length),
    };
}
