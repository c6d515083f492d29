using System.Buffers;

namespace Storage.Core.S3;

/// <summary>The rules for names that end up in host names and signatures.</summary>
internal static class Names
{
    private static readonly SearchValues<char> HostCharacters = SearchValues.Create("-0123456789abcdefghijklmnopqrstuvwxyz");

    // Old AWS buckets and some look-alikes allow capitals and underscores.
    private static readonly SearchValues<char> BucketCharacters =
        SearchValues.Create("-._0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

    public static bool IsRegion(ReadOnlySpan<char> name) => name.Length is > 0 and < 64 && !name.ContainsAnyExcept(BucketCharacters) && !name.Contains('.');

    public static bool IsBucket(ReadOnlySpan<char> name) => name.Length is > 0 and <= 255 && name[0] != '.' && !name.ContainsAnyExcept(BucketCharacters);

    /// <summary>A name with a dot is no match for the store's wildcard certificate.</summary>
    public static bool FitsInHostName(ReadOnlySpan<char> bucket) =>
        bucket is [not '-', .., not '-'] and { Length: < 64 } && !bucket.ContainsAnyExcept(HostCharacters);
}
