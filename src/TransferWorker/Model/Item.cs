using Storage.Core.Keys;

namespace TransferWorker.Model;

internal enum ItemKind
{
    /// <summary>The message itself.</summary>
    Message,
    File,
    Folder,
}

/// <summary>One thing to write: the values that templates read, and a way to open its bytes.</summary>
/// <param name="Message">The message or request that asks for it.</param>
/// <param name="Opener">Opens <see cref="Address"/>.</param>
internal readonly record struct Item(MessageContent Message, IFileOpener Opener)
{
    public ItemKind Kind { get; init; }

    /// <summary>What templates read: the message, or its part about this item.</summary>
    public ReadOnlyMemory<byte> Json { get; init; } = Message.Json;

    /// <summary>Null for the message itself.</summary>
    public SourceAddress? Address { get; init; }

    /// <summary>Another reading of the address, to try when the first is missing or refused.</summary>
    public SourceAddress? FallbackAddress { get; init; }

    /// <summary>The folder that it was found below. <c>{$relative}</c> starts there.</summary>
    public SourceAddress? Folder { get; init; }

    /// <summary>Set for an item of a list, which must not take the key of another.</summary>
    public IKeyClaims? Keys { get; init; }

    /// <summary>Set for an item of a list that is known to be unusable. It fails without stopping the others.</summary>
    public Failure? Problem { get; init; }

    public TemplateInput Input => Message.Input with
    {
        Json = Json.Span,
        Path = Address?.Path,
        RelativePath = Folder is null ? default : Address!.Path.AsSpan(Folder.Path.Length),
    };

    public ValueTask<SourceStream> OpenAsync(CancellationToken cancellationToken) => Opener.OpenAsync(Address!, cancellationToken);
}
