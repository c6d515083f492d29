namespace Storage.Core.S3;

/// <summary>How the store verifies uploaded bytes. Over plain HTTP a signed SHA-256 is sent as well, whichever is chosen.</summary>
public enum ChecksumMode
{
    /// <summary>
    /// <see cref="Crc32"/> over TLS and <see cref="Sha256"/> over plain HTTP, but <see cref="Md5"/> for the hosts of
    /// Cloudflare R2 and Google Cloud Storage.
    /// </summary>
    Auto,

    /// <summary>A CRC32 of each part and of the whole object. The cheapest.</summary>
    Crc32,

    /// <summary>A signed SHA-256 of each request.</summary>
    Sha256,

    /// <summary>A <c>Content-MD5</c> of each request, which nearly every store verifies.</summary>
    Md5,
}
