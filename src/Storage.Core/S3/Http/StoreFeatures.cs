namespace Storage.Core.S3.Http;

/// <summary>The parts of S3's API that some stores lack. Such a store is known by its host name.</summary>
[Flags]
internal enum StoreFeatures
{
    None = 0,

    /// <summary>A CRC32 of a whole object that was sent in parts.</summary>
    Crc32 = 1,

    /// <summary>UploadPartCopy, with a condition on its source.</summary>
    PartCopy = 2,

    Tags = 4,

    /// <summary>Signatures that must name the bucket's own region.</summary>
    Regions = 8,

    All = Crc32 | PartCopy | Tags | Regions,
}
