namespace Storage.Core.S3;

/// <summary>Narrows a read to one version, one range or one state of an object.</summary>
public readonly record struct GetOptions
{
    /// <summary>The version to read. Null means the latest.</summary>
    public string? VersionId { get; init; }

    /// <summary>The first byte to read. A negative one counts from the end, and takes no <see cref="Length"/>.</summary>
    public long Offset { get; init; }

    /// <summary>The most bytes to read. Null means up to the end.</summary>
    public long? Length { get; init; }

    /// <summary>Fails with status 412 unless the object has this entity tag.</summary>
    public string? IfMatch { get; init; }

    /// <summary>Fails with status 412 if the object was written after this time.</summary>
    public DateTimeOffset? IfUnmodifiedSince { get; init; }

    /// <summary>Gives <see cref="S3Download.IsNotModified"/> and no bytes if the object has this entity tag.</summary>
    public string? IfNoneMatch { get; init; }

    /// <summary>Gives <see cref="S3Download.IsNotModified"/> and no bytes unless the object was written after this time.</summary>
    public DateTimeOffset? IfModifiedSince { get; init; }

    /// <summary>Told the total of bytes that have been read so far.</summary>
    public IProgress<long>? Progress { get; init; }
}
