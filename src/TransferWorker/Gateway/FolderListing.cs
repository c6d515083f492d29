using Storage.Core.S3;
using TransferWorker.Platform;

namespace TransferWorker.Gateway;

/// <summary>
/// Lists a folder store as S3 lists a bucket: the keys that have a prefix and come after a key, in order. It sorts each folder
/// in batches, so that memory stays bounded however large the folder is. A folder's own key ends in a slash.
/// </summary>
internal sealed class FolderListing(string root, string prefix, string after)
{
    private const int BatchSize = 1024;
    private const string StagingKey = StagingFolder.Name + "/";

    private static readonly EnumerationOptions WithoutLinks = new()
    {
        IgnoreInaccessible = true,
        AttributesToSkip = FileAttributes.ReparsePoint,
    };

    private static readonly Comparer<string> Ascending = Comparer<string>.Create((left, right) => S3Rules.CompareKeys(left, right));
    private static readonly Comparer<string> Descending = Comparer<string>.Create((left, right) => S3Rules.CompareKeys(right, left));

    public IEnumerable<ListedFile> EnumerateFiles() => Directory.Exists(root) ? EnumerateFiles(folderKey: "") : [];

    private static bool IsAncestor(string key, string otherKey) => key.EndsWith('/') && otherKey.StartsWith(key, StringComparison.Ordinal);

    private IEnumerable<ListedFile> EnumerateFiles(string folderKey)
    {
        var lastKey = "";
        var hasMore = true;
        while (hasMore)
        {
            var batch = ReadBatch(folderKey, lastKey);
            hasMore = batch.Count == BatchSize;
            foreach (var (entry, key) in batch.UnorderedItems.OrderBy(item => item.Priority, Ascending))
            {
                lastKey = key;
                if (entry is not FileInfo file)
                {
                    foreach (var descendant in EnumerateFiles(key))
                    {
                        yield return descendant;
                    }
                }
                else if (file.Exists)
                {
                    var modified = file.LastWriteTimeUtc;
                    yield return new ListedFile(key, file.Length, FolderFiles.FormatETag(modified, file.Length), modified);
                }
            }
        }
    }

    /// <summary>The folder's first entries after a key. The queue is a max-heap, so the last key is the one that it drops.</summary>
    private PriorityQueue<FileSystemInfo, string> ReadBatch(string folderKey, string lastKey)
    {
        var batch = new PriorityQueue<FileSystemInfo, string>(Descending);
        foreach (var entry in new DirectoryInfo(Path.Join(root, folderKey)).EnumerateFileSystemInfos("*", WithoutLinks))
        {
            var key = folderKey + entry.Name + (entry is DirectoryInfo ? "/" : "");
            if (!IsInRange(key) || S3Rules.CompareKeys(key, lastKey) <= 0 || key == StagingKey)
            {
                continue;
            }

            batch.Enqueue(entry, key);
            if (batch.Count > BatchSize)
            {
                batch.Dequeue();
            }
        }

        return batch;
    }

    /// <summary>Whether a file belongs in the listing, or a folder may hold one that does.</summary>
    private bool IsInRange(string key)
    {
        var matchesPrefix = key.StartsWith(prefix, StringComparison.Ordinal) || IsAncestor(key, prefix);
        return matchesPrefix && (S3Rules.CompareKeys(key, after) > 0 || IsAncestor(key, after));
    }
}
