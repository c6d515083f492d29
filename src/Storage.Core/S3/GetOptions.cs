namespace Storage.Core.S3;

/// <summary>Narrows a read to one version, one range or one state of an object.</summary>
public readonly record struct GetOptions
{
    /// <summary>The version to read. Null means the latest.</summary>
    public string? VersionId { get; init; }

    /// <summary>The first byte to read.</summary>
    public long Offset { get; init; }

    /// <summary>The most bytes to read. Null means up to the end.</summary>
    public long? Length { get; init; }

    /// <summary>Fails with status 412 unless the object has this entity tag.</summary>
    public string? IfMatch { get; init; }
}
