namespace Storage.Core.S3;

/// <summary>Forwards to <see cref="S3Rules"/>.</summary>
internal static class Names
{
    public static bool IsRegion(ReadOnlySpan<char> name) => S3Rules.IsRegionName(name);

    public static bool IsBucket(ReadOnlySpan<char> name) => S3Rules.IsBucketName(name);
}
