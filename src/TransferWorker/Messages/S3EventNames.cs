using System.Text;
using TransferWorker.Model;

namespace TransferWorker.Messages;

/// <summary>Says what an event's name means. A name that is on no list here may ask for something, and is never ignored.</summary>
internal static class S3EventNames
{
    // Each entry is the start of a name. MinIO's and Ceph's own events are among them.
    private static readonly string[] IdleNotifications =
    [
        "ObjectRemoved:", "ObjectRestore:", "ObjectTagging:", "ObjectAcl:", "ReducedRedundancyLostObject", "Replication:", "Lifecycle",
        "IntelligentTiering", "ObjectAccessed:", "ObjectTransition:", "ObjectLifecycle:", "BucketCreated", "BucketRemoved", "Scanner:",
    ];

    private static readonly string[] IdleEventBridgeEvents =
    [
        "Object Deleted",
        "Object Restore ",
        "Object Storage Class Changed",
        "Object Access Tier Changed",
        "Object ACL Updated",
        "Object Tags ",
    ];

    private static readonly string[] CreatingCalls = ["PutObject", "PostObject", "CopyObject", "CompleteMultipartUpload"];

    private static readonly string[] IdleCalls =
    [
        "Get", "Head", "List", "Delete", "Select", "RestoreObject", "CreateMultipartUpload", "UploadPart", "AbortMultipartUpload",
        "PutObjectTagging", "PutObjectAcl", "PutObjectRetention", "PutObjectLegalHold", "PutObjectLock", "CreateBucket", "PutBucket",
    ];

    public static S3EventKind OfNotification(ReadOnlySpan<byte> name)
    {
        // MinIO puts "s3:" first, and files changes of tags, retention and legal hold under creation.
        if (name.StartsWith("s3:"u8))
        {
            name = name["s3:".Length..];
        }

        if (StartsWith(name, "ObjectCreated:"))
        {
            var isChangeOfSettings = name.EndsWith("Tagging"u8) || name.EndsWith("Retention"u8) || name.EndsWith("LegalHold"u8);
            return isChangeOfSettings ? S3EventKind.AsksNothing : S3EventKind.Created;
        }

        return FindIdle(name, IdleNotifications);
    }

    public static S3EventKind OfEventBridge(ReadOnlySpan<byte> detailType) =>
        Ascii.EqualsIgnoreCase(detailType, "Object Created"u8) ? S3EventKind.Created : FindIdle(detailType, IdleEventBridgeEvents);

    public static S3EventKind OfApiCall(ReadOnlySpan<byte> name)
    {
        foreach (var call in CreatingCalls)
        {
            if (Ascii.EqualsIgnoreCase(name, call))
            {
                return S3EventKind.Created;
            }
        }

        return FindIdle(name, IdleCalls);
    }

    private static S3EventKind FindIdle(ReadOnlySpan<byte> name, string[] idleStarts)
    {
        foreach (var start in idleStarts)
        {
            if (StartsWith(name, start))
            {
                return S3EventKind.AsksNothing;
            }
        }

        return S3EventKind.Unknown;
    }

    private static bool StartsWith(ReadOnlySpan<byte> name, string start) =>
        name.Length >= start.Length && Ascii.EqualsIgnoreCase(name[..start.Length], start);
}
