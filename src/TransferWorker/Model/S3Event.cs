using System.Net;

namespace TransferWorker.Model;

/// <summary>How a route reads the keys in S3 events.</summary>
internal enum EventKeys
{
    /// <summary>Form-decoded. AWS does not say how EventBridge writes keys, so there the raw key is tried second.</summary>
    Auto,
    Encoded,
    Raw,
}

/// <summary>One record of an S3 notification, or an EventBridge event from S3.</summary>
internal readonly record struct S3Event
{
    /// <summary>The record itself, which the route's templates read.</summary>
    public required ReadOnlyMemory<byte> Json { get; init; }

    /// <summary>False for deletions, lifecycle and replication events, and the like.</summary>
    public required bool AnnouncesObject { get; init; }

    public required string? Bucket { get; init; }

    /// <summary>The key as the event spells it.</summary>
    public required string? RawKey { get; init; }

    public required string? VersionId { get; init; }

    public required bool HasBytes { get; init; }

    public required bool IsFromEventBridge { get; init; }

    public string? GetKey(EventKeys keys) => keys == EventKeys.Raw ? RawKey : WebUtility.UrlDecode(RawKey);
}
