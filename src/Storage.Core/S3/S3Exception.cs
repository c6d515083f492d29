namespace Storage.Core.S3;

/// <summary>A request that the store refused, or that got no usable reply, after the client's own retries.</summary>
public sealed class S3Exception : Exception
{
    internal const string ConnectionFailed = "ConnectionFailed";
    internal const string TimedOut = "TimedOut";
    internal const string InvalidReply = "InvalidReply";

    internal S3Exception(int statusCode, string code, string detail, string? requestId = null, Exception? cause = null)
        : base($"{code}{(statusCode > 0 ? $" (HTTP {statusCode})" : "")}: {detail}{(requestId is null ? "" : $"{(detail.EndsWith('.') ? "" : ".")} Request id {requestId}.")}", cause)
    {
        StatusCode = statusCode;
        Code = code;
        RequestId = requestId;
    }

    /// <summary>The HTTP status, or 0 if no reply came. It is 200 for an error that S3 sent inside a success.</summary>
    public int StatusCode { get; }

    /// <summary>
    /// S3's error code, such as <c>NoSuchKey</c>. Where S3 gave none: the status's name, such as <c>Forbidden</c>, or
    /// <c>ConnectionFailed</c>, <c>TimedOut</c> or <c>InvalidReply</c>.
    /// </summary>
    public string Code { get; }

    /// <summary>The id to quote to the store's support.</summary>
    public string? RequestId { get; }

    /// <summary>Whether the same call may succeed later.</summary>
    public bool IsTransient => StatusCode is 307 or 408 or 429 or 500 or 502 or 503 or 504
        || Code is ConnectionFailed or TimedOut or InvalidReply
            or "InternalError" or "ServiceUnavailable" or "SlowDown" or "RequestTimeout"
            or "ConditionalRequestConflict" or "OperationAborted" or "NoSuchUpload" or "KMS.ThrottlingException"
            or "BadDigest" or "IncompleteBody" or "XAmzContentSHA256Mismatch" or "XAmzContentChecksumMismatch";
}
