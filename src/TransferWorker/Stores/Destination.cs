using Storage.Core.Keys;
using Storage.Core.S3;

namespace TransferWorker.Stores;

/// <summary>Where a route writes: a bucket and a prefix that is empty or ends in a slash, or else a folder.</summary>
internal sealed record Destination(string? Bucket, string Prefix, string? Folder = null)
{
    public static Destination ForFolder(string folder) => new(null, "", folder);

    public static Destination ForBucket(string bucketAndPrefix)
    {
        var parts = bucketAndPrefix.TrimEnd('/').Split('/', 2);
        if (!Names.IsBucket(parts[0]) || (parts is [_, var prefix] && (KeyRules.Check($"{prefix}/x") != TemplateProblem.None || prefix.Contains('{', StringComparison.Ordinal))))
        {
            throw new FormatException("Write it as s3://bucket or s3://bucket/prefix, with no empty, '.' or '..' segment. Placeholders belong in Key.");
        }

        return new(parts[0], parts.Length > 1 ? parts[1] + "/" : "");
    }

    /// <summary>The URL or path of a key that includes the prefix.</summary>
    public string Locate(ReadOnlyMemory<char> key) => Folder is null ? $"s3://{Bucket}/{key}" : Path.Join(Folder, key.Span);

    public override string ToString() => Locate(Prefix.AsMemory());
}
