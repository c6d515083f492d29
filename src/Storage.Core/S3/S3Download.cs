namespace Storage.Core.S3;

/// <summary>An open download. Dispose it to free its connection.</summary>
public sealed class S3Download : IDisposable
{
    private readonly Stream? _content;

    internal S3Download(ObjectInfo info, long offset, long? contentLength, Stream? content)
    {
        Info = info;
        Offset = offset;
        ContentLength = contentLength;
        _content = content;
    }

    /// <summary>The object's type, size and metadata, from the same reply as <see cref="Content"/>.</summary>
    public ObjectInfo Info { get; }

    /// <summary>Where in the object <see cref="Content"/> starts.</summary>
    public long Offset { get; }

    /// <summary>The bytes in <see cref="Content"/>: fewer than the object has when a range was asked for.</summary>
    public long? ContentLength { get; }

    /// <summary>Whether a condition showed that the caller has this object already. There is then no <see cref="Content"/>.</summary>
    public bool IsNotModified => _content is null;

    /// <summary>The bytes, straight from the connection. A read throws <see cref="S3Exception"/> if they stall or end early.</summary>
    public Stream Content => _content
        ?? throw new InvalidOperationException("The object was not modified, so the store sent no content. Check IsNotModified first.");

    /// <inheritdoc/>
    public void Dispose() => _content?.Dispose();
}
