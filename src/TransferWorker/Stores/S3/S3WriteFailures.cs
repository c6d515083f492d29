using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Stores.S3;

/// <summary>Decides whose fault a failed write to S3 is, once the client's own retries are spent.</summary>
internal static class S3WriteFailures
{
    /// <summary>A code we do not know pauses the route: a wrong setting must not turn a whole queue into dead letters.</summary>
    public static Failure Explain(S3Exception error, string bucket)
    {
        var (kind, reason, remedy) = error.Code switch
        {
            "EntityTooLarge" => (FailureKind.Permanent, Reason.TooLarge, ""),
            "KeyTooLongError" or "MetadataTooLarge" or "InvalidTag" or "InvalidURI" or "InvalidObjectName"
                or "RequestHeaderSectionTooLarge" or "XMinioInvalidObjectName" or "XMinioInvalidResourceName" or "XMinioParentIsObject"
                or "XMinioObjectExistsAsDirectory" or "ExistingObjectIsDirectory" or "ExistingObjectIsFile" =>
                (FailureKind.Permanent, Reason.Rejected, " Check the key, metadata and tags that this message gives."),
            "ConditionalRequestConflict" or "OperationAborted" or "NoSuchUpload" or "InvalidPart" =>
                (FailureKind.Transient, Reason.Rejected, ""),
            "NoSuchBucket" => (FailureKind.Outage, Reason.NotFound, " Create the bucket, or correct Destination."),
            "InvalidStorageClass" =>
                (FailureKind.Outage, Reason.Rejected, " Remove the route's StorageClass, or give one that this store has."),
            "SlowDown" => (FailureKind.Outage, Reason.Throttled, ""),
            "XMinioStorageFull" or "QuotaExceeded" => (FailureKind.Outage, Reason.DiskFull, ""),
            "NotImplemented" =>
                (FailureKind.Outage, Reason.Unsupported, " Try 'Checksum: md5' or 'ConditionalWrites: false' under Stores."),
            S3Exception.TimedOut or "RequestTimeout" => (FailureKind.Outage, Reason.Timeout, ""),
            SdkCredentials.FailureCode => (FailureKind.Outage, Reason.Forbidden, ""),
            _ when error.StatusCode is 401 or 403 =>
                (FailureKind.Outage, Reason.Forbidden, " Check the credentials, and that they allow s3:PutObject here."),
            _ => (FailureKind.Outage, error.IsTransient ? Reason.Unavailable : Reason.Rejected, ""),
        };
        return new Failure(kind, Stage.Store, reason, $"s3://{bucket}: {error.Message}{remedy}");
    }
}
