using Storage.Core.S3;
using TransferWorker.Model;
using TransferWorker.Platform;

namespace TransferWorker.Stores;

/// <summary>Decides whose fault an S3 error is, once the client's own retries are spent.</summary>
internal static class S3Failures
{
    /// <summary>A code we do not know pauses the route: a wrong setting must not turn a whole queue into dead letters.</summary>
    public static Failure OfWrite(S3Exception error, string bucket)
    {
        var (kind, reason, remedy) = error.Code switch
        {
            "EntityTooLarge" => (FailureKind.Permanent, Reason.TooLarge, ""),
            "KeyTooLongError" or "MetadataTooLarge" or "InvalidTag" or "InvalidURI" or "InvalidObjectName" or "RequestHeaderSectionTooLarge"
                or "XMinioInvalidObjectName" or "XMinioInvalidResourceName" or "XMinioParentIsObject" or "XMinioObjectExistsAsDirectory"
                or "ExistingObjectIsDirectory" or "ExistingObjectIsFile" =>
                (FailureKind.Permanent, Reason.Rejected, " Check the key, metadata and tags that this message gives."),
            "ConditionalRequestConflict" or "OperationAborted" or "NoSuchUpload" or "InvalidPart" => (FailureKind.Transient, Reason.Rejected, ""),
            "NoSuchBucket" => (FailureKind.Outage, Reason.NotFound, " Create the bucket, or correct Destination."),
            "InvalidStorageClass" => (FailureKind.Outage, Reason.Rejected, " Remove the route's StorageClass, or give one that this store has."),
            "SlowDown" => (FailureKind.Outage, Reason.Throttled, ""),
            "XMinioStorageFull" or "QuotaExceeded" => (FailureKind.Outage, Reason.DiskFull, ""),
            "NotImplemented" => (FailureKind.Outage, Reason.Unsupported, " Try 'Checksum: md5' or 'ConditionalWrites: false' under Stores."),
            S3Exception.TimedOut or "RequestTimeout" => (FailureKind.Outage, Reason.Timeout, ""),
            SdkCredentials.FailureCode => (FailureKind.Outage, Reason.Forbidden, ""),
            _ when error.StatusCode is 401 or 403 => (FailureKind.Outage, Reason.Forbidden, " Check the credentials, and that they allow s3:PutObject here."),
            _ => (FailureKind.Outage, error.IsTransient ? Reason.Unavailable : Reason.Rejected, ""),
        };
        return new Failure(kind, Stage.Store, reason, $"s3://{bucket}: {error.Message}{remedy}");
    }

    public static Failure OfRead(S3Exception error, SourceAddress address)
    {
        var (kind, reason, remedy) = error.Code switch
        {
            "NoSuchKey" or "NoSuchVersion" or "NoSuchBucket" or "NotFound" or "MethodNotAllowed" => (FailureKind.Permanent, Reason.NotFound, ""),
            "InvalidObjectState" => (FailureKind.Permanent, Reason.Unsupported, " Restore it from its archive class first."),
            "InvalidArgument" or "InvalidBucketName" or "XMinioInvalidObjectName" or "XMinioInvalidResourceName" => (FailureKind.Permanent, Reason.Rejected, ""),
            "PreconditionFailed" or "InvalidRange" => (FailureKind.Transient, Reason.Changed, " It changed while it was being read."),
            "AccessDenied" => (FailureKind.Transient, Reason.Forbidden, " It needs s3:GetObject. Without s3:ListBucket, a missing object looks like this too."),

            // The store is down, or will not have our keys: every message would fail alike, so none is to blame.
            "SlowDown" => (FailureKind.Deferred, Reason.Throttled, ""),
            S3Exception.TimedOut => (FailureKind.Deferred, Reason.Timeout, ""),
            _ when error.IsTransient => (FailureKind.Deferred, Reason.Unavailable, ""),
            SdkCredentials.FailureCode or "InvalidAccessKeyId" or "SignatureDoesNotMatch" or "ExpiredToken" => (FailureKind.Deferred, Reason.Forbidden, ""),
            _ => (FailureKind.Transient, Reason.Rejected, ""),
        };
        return new Failure(kind, Stage.Source, reason, $"{address}: {error.Message}{remedy}");
    }
}
