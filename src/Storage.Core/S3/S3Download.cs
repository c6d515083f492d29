namespace Storage.Core.S3;

/// <summary>An open download. Dispose it to free its connection.</summary>
public sealed class S3Download : IDisposable
{
    internal S3Download(ObjectInfo info, long? contentLength, Stream content) => (Info, ContentLength, Content) = (info, contentLength, content);

    /// <summary>The object's type, size and metadata, from the same reply as <see cref="Content"/>.</summary>
    public ObjectInfo Info { get; }

    /// <summary>The bytes in <see cref="Content"/>: fewer than the object has when a range was asked for.</summary>
    public long? ContentLength { get; }

    /// <summary>The bytes, straight from the connection. A read throws <see cref="S3Exception"/> if they stall or end early.</summary>
    public Stream Content { get; }

    /// <inheritdoc/>
    public void Dispose() => Content.Dispose();
}
