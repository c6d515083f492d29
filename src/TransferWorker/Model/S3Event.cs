using System.Net;

namespace TransferWorker.Model;

/// <summary>How a route reads the keys in S3 events.</summary>
internal enum EventKeys
{
    /// <summary>As the event's source writes them. Where that is not known, the objects that exist decide.</summary>
    Auto,
    Encoded,
    Raw,
}

internal enum S3EventKind
{
    Created,

    /// <summary>A deletion, a lifecycle or replication event, a refused call, and the like.</summary>
    AsksNothing,
    Unknown,
}

internal enum KeyEncoding
{
    /// <summary>A notification's: <c>+</c> is a space.</summary>
    Form,

    /// <summary>CloudTrail's.</summary>
    None,

    /// <summary>EventBridge's, which AWS does not document.</summary>
    Unknown,
}

/// <summary>One record of an S3 notification, or an event about S3 from EventBridge.</summary>
internal readonly record struct S3Event
{
    /// <summary>The record itself, which the route's templates read.</summary>
    public required ReadOnlyMemory<byte> Json { get; init; }

    public required S3EventKind Kind { get; init; }

    public required string? Bucket { get; init; }

    /// <summary>The key as the event spells it.</summary>
    public required string? RawKey { get; init; }

    public required KeyEncoding KeyEncoding { get; init; }

    public required string? VersionId { get; init; }

    public long? Size { get; init; }

    public string? ETag { get; init; }

    public string? GetKey(EventKeys keys) => keys == EventKeys.Raw || KeyEncoding == KeyEncoding.None ? RawKey : WebUtility.UrlDecode(RawKey);
}
