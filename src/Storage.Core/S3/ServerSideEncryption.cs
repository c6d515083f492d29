namespace Storage.Core.S3;

/// <summary>How the store encrypts an object at rest.</summary>
public enum ServerSideEncryption
{
    /// <summary>As the bucket is configured.</summary>
    BucketDefault,

    /// <summary>SSE-S3: keys that S3 manages.</summary>
    S3,

    /// <summary>SSE-KMS: the key in <see cref="PutOptions.KmsKeyId"/>, or the account's default one.</summary>
    Kms,
}
