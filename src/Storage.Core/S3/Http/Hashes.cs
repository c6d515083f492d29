namespace Storage.Core.S3.Http;

/// <summary>The checksums to compute for a body.</summary>
[Flags]
internal enum Hashes
{
    None = 0,
    Crc32 = 1,
    Sha256 = 2,
    Md5 = 4,
}
