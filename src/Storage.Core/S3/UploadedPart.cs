namespace Storage.Core.S3;

/// <summary>A part that the store has confirmed. Keep it to complete the upload, in this process or another.</summary>
/// <param name="Number">The part's place, from 1.</param>
/// <param name="ETag">The store's tag for it.</param>
/// <param name="Length">Its size in bytes.</param>
/// <param name="Crc32">Its checksum, or 0 where the client uses another kind.</param>
public readonly record struct UploadedPart(int Number, string ETag, long Length, uint Crc32);
